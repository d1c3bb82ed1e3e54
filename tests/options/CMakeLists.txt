evinet_test(options)
