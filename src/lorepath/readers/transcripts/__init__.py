"""Readers of conversations, one for each vendor, and the parts that they share."""
