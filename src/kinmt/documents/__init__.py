"""Translating files so that only their text changes."""
