"""A blueprint is the YAML file that says what a memory may hold, cost and reveal."""
