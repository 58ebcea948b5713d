"""How to bring Copilot CLI into each situation."""
