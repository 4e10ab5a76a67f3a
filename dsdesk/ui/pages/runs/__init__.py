"""The Runs page: the list, and the selected run below it."""
