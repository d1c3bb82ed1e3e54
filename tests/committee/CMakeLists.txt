evinet_test(committee)
