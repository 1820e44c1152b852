"""Servers on loopback, and the means to run the binary against them."""
