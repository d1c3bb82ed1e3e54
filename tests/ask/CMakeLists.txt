evinet_test(ask)
