"""Benchmarks of Lorepath as installed, each measured beside what it is compared with."""
