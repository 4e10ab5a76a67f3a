"""The data graph dialect: operators with typed ports, and links that stream."""
