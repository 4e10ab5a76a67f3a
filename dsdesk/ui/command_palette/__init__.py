"""Ctrl+K: any page, action, run or stored thing, by typing part of its name."""
