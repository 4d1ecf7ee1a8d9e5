"""The redaction of secrets, which runs before any text is stored, indexed, logged or sent."""
