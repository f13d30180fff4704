"""Benchmarks. docs/speed.md says how to run them."""
