"""The entry that a host runs on each of its hook events."""
