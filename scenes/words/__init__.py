"""Text from agents, made safe and short enough to show."""
