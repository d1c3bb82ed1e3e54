evinet_module(model)
