"""Which project and which checkout a folder is."""
