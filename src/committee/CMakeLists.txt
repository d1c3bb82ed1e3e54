evinet_module(committee)
