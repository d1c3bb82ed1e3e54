find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(Unpacking REQUIRED IMPORTED_TARGET GLOBAL expat libzip zlib)
evinet_module(table LINK ${CSV_LIBRARY} PkgConfig::Unpacking)
