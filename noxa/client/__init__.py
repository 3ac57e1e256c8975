"""The caller's side of a run: one client under the command line, Python and the MCP server."""
