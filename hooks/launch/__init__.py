"""What an agent's folder needs to start that agent with a row."""
