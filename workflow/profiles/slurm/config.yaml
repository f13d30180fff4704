# snakemake --profile workflow/profiles/slurm, or: kinmt run RECIPE --profile slurm
# docs/clusters.md explains it.
executor: slurm
jobs: 50
local-cores: 4

default-resources:
  # The one place for your site's names. Without them, SLURM's defaults apply.
  # slurm_partition: main
  # slurm_account: my-project
  tmpdir: system_tmpdir

set-resources:
  # Add `slurm_partition` here if GPUs have a partition of their own.
  train: &gpu {gpu: 1}
  back_translate: *gpu
  translate: *gpu

set-threads: {train: 4, back_translate: 4, translate: 2, map_vectors: 8}

# Each further attempt asks for twice the memory and time. Training that runs out of time is requeued
# instead, as often as it takes.
retries: 2
slurm-requeue: true
latency-wait: 60

scheduler: greedy
rerun-incomplete: true
rerun-triggers: mtime
quiet: [host, reason]
