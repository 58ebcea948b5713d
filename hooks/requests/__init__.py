"""What a request says to a person, and how long it may wait. No agent is named here."""
