"""Launchers: thin parents that hold a row for a program, beside that program."""
