"""Lessons: ways of doing something that failed here, each with the way that then worked."""
