"""Rewriting a language as its kin, learned from their monolingual texts alone."""
