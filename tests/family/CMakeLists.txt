evinet_test(family)
