evinet_module(c)
