"""The compiler from a recipe to a context package, and the life of a saved one."""
