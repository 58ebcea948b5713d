"""Telling a person in words: on the desktop, in tmux and on a phone."""
