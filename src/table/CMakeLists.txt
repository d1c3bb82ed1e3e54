pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_library(CSV_LIBRARY csv REQUIRED)
evinet_module(table LINK PkgConfig::utf8proc ${CSV_LIBRARY})
