evinet_module(fit)
