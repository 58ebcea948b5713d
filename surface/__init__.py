"""Frames out, presses in."""
