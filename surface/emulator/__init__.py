"""Devices in software, written from the makers' protocols. Nothing here reads a profile."""
