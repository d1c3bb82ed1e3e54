evinet_test(network)
