"""This package traces a line to its reason: its commit, the thread that made that, and the decisions in both."""
