"""Metrics and the tables of results."""
