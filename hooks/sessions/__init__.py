"""The lights, offers and requests of one conversation, for every agent."""
