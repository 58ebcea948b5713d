"""One turn: what it did, how it ended, and what it offers."""
