"""The daemon: one loop that joins agents, the board and surfaces."""
