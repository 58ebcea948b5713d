"""How to bring Gemini CLI into each situation."""
