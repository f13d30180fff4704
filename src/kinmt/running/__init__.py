"""Running a plan's jobs: processes, locks, time limits, and what the terminal shows."""
