"""A package, so that the browser is closed when its tests end. Its event loop would be in the way of others."""
