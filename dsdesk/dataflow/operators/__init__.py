"""What each operator does, in a thread of its own."""
