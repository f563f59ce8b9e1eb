"""Train, learn, forget and merge."""
