"""Every method and export, at each size, through each interface."""
