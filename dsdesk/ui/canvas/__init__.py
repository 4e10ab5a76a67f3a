"""The canvas that shows a diagram, and the editor around it. It knows no dialect."""
