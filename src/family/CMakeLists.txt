evinet_module(family)
