"""What an adapter raises for the user to mend."""


class AgentError(Exception):
    """Something is wrong with an agent or its files. The message is shown as one line."""
