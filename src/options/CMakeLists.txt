evinet_module(options)
