pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
evinet_module(base LINK PkgConfig::Sodium)
target_compile_definitions(evinet_base PRIVATE EVINET_VERSION="${PROJECT_VERSION}")
