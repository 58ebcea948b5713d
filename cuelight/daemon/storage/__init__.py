"""What the daemon writes down: the saved board and the decision log."""
