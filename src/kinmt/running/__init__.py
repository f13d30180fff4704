"""Running one job: its cache, stamp, locks, time limit and processes. It knows nothing of recipes."""
