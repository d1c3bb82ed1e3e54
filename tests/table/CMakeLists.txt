evinet_test(table)
