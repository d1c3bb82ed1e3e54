evinet_test(model)
