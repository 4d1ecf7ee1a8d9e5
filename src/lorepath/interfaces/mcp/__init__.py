"""Lorepath as an MCP server over stdio."""
