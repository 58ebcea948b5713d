"""Many requests while things break, judged by a tally that owes nothing to the daemon: `make soak`."""
