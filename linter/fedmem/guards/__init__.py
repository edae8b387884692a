"""Questions that the linter, the hooks and the MCP server all ask."""
