"""The command line, the MCP server, the hooks and the explorer. Each parses, calls the API and prints."""
