"""Looking after the store: status, projects, blueprints, export and repair."""
