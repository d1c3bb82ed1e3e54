evinet_test(table LINK PkgConfig::Unpacking)
