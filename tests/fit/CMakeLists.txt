evinet_test(fit)
