"""The browser pad."""
