# Plans the recipe, and defines what all rules share. Each rule adds its own outputs and resources.

import os
import re
import sys
from pathlib import Path

from kinmt.errors import KinmtError
from kinmt.recipe.plan import Plan
from kinmt.recipe.rules import RULES

# Snakemake's own `config` is not used: it merges recipes, and reads the language `no` as false.
recipe_files = workflow.overwrite_configfiles or [Path(workflow.basedir) / "config.yaml"]
try:
    if len(recipe_files) > 1:
        raise KinmtError("--configfile takes one recipe. Put the differences under `variants`.")
    plan = Plan(recipe_files[0], workflow.config_settings.config)
except KinmtError as error:
    sys.exit(f"kinmt: {error}")

PYTHON = sys.executable
CORES = workflow.resource_settings.cores or 1
USABLE_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def outputs_of(rule_name):
    """A pattern that matches just the outputs that the plan has for this rule."""
    paths = [re.escape(path) for path, job in plan.jobs.items() if job.rule == rule_name]
    pattern = f"{plan.results}/{{path,{'|'.join(paths) or '(?!)'}}}"
    return directory(pattern) if rule_name not in RULES or RULES[rule_name].makes_folder else pattern


def real_threads(wildcards, threads):
    """Threads that outnumber the cores wait for each other, so `--cores 8` on two cores is scaled down."""
    return max(1, threads * min(CORES, USABLE_CORES) // CORES)


rule job:
    input:
        lambda wildcards: plan.input_paths(wildcards.path),
    output:
        outputs_of(None),
    log:
        f"{plan.results}/logs/{{path}}.log",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        fingerprint=lambda wildcards: plan.fingerprint(wildcards.path),
        # Snakemake reruns nothing for a change in a parameter that takes `output` or `threads`.
        label=lambda wildcards, output: plan.jobs[wildcards.path].label,
        description=lambda wildcards, output: plan.description_file(wildcards.path),
        python=lambda wildcards, output: PYTHON,
        threads=real_threads,
    message:
        "{params.label}"
    shell:
        "{params.python:q} -P -m kinmt.job {params.description:q} {params.threads} {log:q}"


onstart:
    plan.write_descriptions()


onerror:
    for message in plan.errors():
        print(f"\nkinmt: {message}", file=sys.stderr)
