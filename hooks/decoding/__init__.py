"""Reading what agents send and write, within bounds. No agent is named here."""
