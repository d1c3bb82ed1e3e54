evinet_module(run)
