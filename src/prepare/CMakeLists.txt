evinet_module(prepare)
