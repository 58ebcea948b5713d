"""Installing into other programs, and checking that everything is in place."""
