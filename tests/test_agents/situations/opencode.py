"""How to bring OpenCode into each situation."""
