# Lets a bare `snakemake TARGET` work. Options on the command line override these.
cores: all
# The exact scheduler starts a solver for each round, which takes longer than most jobs here.
scheduler: greedy
# Safe, because a job's output appears whole or not at all.
rerun-incomplete: true
# Reasons list every keyed path, and bury the progress lines.
quiet: [host, reason]
# kinmt tells Snakemake which outputs are outdated, by their inputs' content.
rerun-triggers: mtime
