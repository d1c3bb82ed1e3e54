evinet_test(batch)
