"""Learns from the kernel that a file has changed or a process has ended, so that nothing need look."""
