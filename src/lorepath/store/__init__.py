"""The log and its projections. All SQL is here, and the same SQL runs on every engine."""
