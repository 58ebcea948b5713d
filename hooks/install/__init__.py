"""Putting our hooks and plugins into an agent's own files, and checking them."""
