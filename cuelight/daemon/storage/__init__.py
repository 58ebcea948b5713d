"""What the daemon writes down: the saved board, the decision log and the turns."""
