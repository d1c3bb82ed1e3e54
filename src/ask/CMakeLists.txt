pkg_check_modules(NLopt REQUIRED IMPORTED_TARGET GLOBAL nlopt)
evinet_module(ask LINK PkgConfig::NLopt)
