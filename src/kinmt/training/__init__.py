"""Batches, noise, objectives, the optimiser and the loop."""
