"""Greedy, sampled and beam search, and the Translator built on them."""
