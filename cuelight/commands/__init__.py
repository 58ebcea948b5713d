"""The commands that people wait for, that scripts repeat, or that stay in memory.

Typer takes longer to load than any of them takes to run. So `parser.py` alone reads their command lines, and
typer reads their tables only for help and completion. It parses the rare commands, which are in `cli/`.
"""
