pkg_check_modules(Sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)
evinet_module(base LINK PkgConfig::Sodium)
