"""Distillation: a model reads a finished session, and what it hands back is checked and stored."""
