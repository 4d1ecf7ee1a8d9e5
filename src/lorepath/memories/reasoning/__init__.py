"""Reasoning memory: decisions, what they rest on, and whether that still holds."""
