"""Remote systems. They know nothing of runs."""
