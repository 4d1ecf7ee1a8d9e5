"""The explorer: a page served on loopback, and the JSON that it reads."""
