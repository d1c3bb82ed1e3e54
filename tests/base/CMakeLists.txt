evinet_test(base)
