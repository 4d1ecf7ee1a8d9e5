"""This package knows where a call is made from: the user's settings, the project, and their view of the store."""
