"""A Claude Code process, and the files and shells that it keeps."""
