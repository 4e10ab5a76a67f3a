"""What the Workflows page and the Graphs page share."""
