evinet_test(runs)
