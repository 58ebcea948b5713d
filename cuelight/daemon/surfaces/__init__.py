"""Keeping the devices, the browser pad and the terminal pad running."""
