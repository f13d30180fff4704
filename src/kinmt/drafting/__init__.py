"""Drafting a recipe for a folder of text: its method, its sizes and its file."""
