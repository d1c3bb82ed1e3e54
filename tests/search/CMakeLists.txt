evinet_test(search)
