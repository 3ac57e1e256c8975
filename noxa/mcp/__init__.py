"""The parts of the MCP server: its tools, and what keeps their replies within a budget."""
