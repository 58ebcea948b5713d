"""Agents' dialects in, replies out."""
