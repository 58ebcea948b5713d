"""The agent socket: its messages, and a command's way to the daemon."""
