evinet_module(front)
