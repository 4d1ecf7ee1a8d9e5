"""Benchmarks. Each goes through the public API with default settings, and runs its baselines in the same run."""
