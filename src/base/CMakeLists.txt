pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
evinet_module(base LINK PkgConfig::Sodium PkgConfig::utf8proc)
target_compile_definitions(evinet_base PRIVATE EVINET_VERSION="${PROJECT_VERSION}")
