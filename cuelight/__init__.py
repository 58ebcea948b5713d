"""The wiring: commands, settings, the socket, the daemon and the launchers."""

__version__ = "0.1.0"
