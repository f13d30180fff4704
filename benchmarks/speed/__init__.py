"""kinmt beside its peers, on a CPU."""
