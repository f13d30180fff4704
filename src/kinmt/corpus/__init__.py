"""Fetching, reading and cleaning corpora, and generating toy ones."""
