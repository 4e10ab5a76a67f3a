"""The facade that the window and the terminal both call. It wires the lower layers together."""
