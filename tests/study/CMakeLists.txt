evinet_test(study)
