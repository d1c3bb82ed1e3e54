evinet_test(sparse)
