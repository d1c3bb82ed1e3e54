evinet_module(network)
