"""`cuelight mcp`: lets any MCP client report its progress, and ask a person a question."""
