"""What a conversation of Claude Code is doing: its turn, its calls and its plan."""
