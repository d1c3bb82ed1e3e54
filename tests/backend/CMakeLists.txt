find_package(hwy REQUIRED)
evinet_test(backend LINK hwy::hwy)
