evinet_module(search)
