"""Loopback stand-ins for remote systems. They share no code with the product, so not its mistakes either."""
