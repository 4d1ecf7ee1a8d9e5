"""Who may see what. One check serves every read."""
