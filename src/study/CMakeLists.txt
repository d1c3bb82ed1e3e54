pkg_check_modules(Toml REQUIRED IMPORTED_TARGET GLOBAL tomlplusplus)
evinet_module(study LINK PkgConfig::Toml)
