# Plans the recipe, and starts and ends the run.

import re
import sys
from pathlib import Path

import kinmt
from kinmt.errors import KinmtError
from kinmt.recipe import needs
from kinmt.recipe.plan import Plan
from kinmt.recipe.rules import RULES
from kinmt.recipe.session import TRIGGER_FILE, Session
from kinmt.running.allotment import Allotment
from kinmt.running.locks import join_working_directory

# Snakemake's own `config` is not used: it merges recipes, and reads the language `no` as false.
recipe_files = workflow.overwrite_configfiles or [Path(workflow.basedir) / "config.yaml"]
forcing = workflow.dag_settings
IS_FORCED = bool(forcing and (forcing.forceall or forcing.forcerun or forcing.forcetargets))
try:
    if len(recipe_files) > 1:
        raise KinmtError("--configfile takes one recipe. Put the differences under `variants`.")
    plan = Plan(Path(recipe_files[0]), workflow.config_settings.config)
    session = Session(plan)
    if workflow.is_main_process:
        sign_of_life = join_working_directory(plan.has_written, clear_locks=not workflow.dryrun)
        session.prepare(IS_FORCED)
except (KinmtError, OSError) as error:
    sys.exit(f"kinmt: {error}")

CORES = workflow.resource_settings.cores
IN_CONDA = "conda" in map(str, workflow.deployment_settings.deployment_method)
# A conda environment has the libraries, and takes kinmt itself from where this run has it.
BORROWING = ["python", Path(workflow.basedir, "envs", "borrow.py"), Path(kinmt.__file__).parent]
PYTHON = list(map(str, BORROWING)) if IN_CONDA else sys.executable


def inputs_of(wildcards):
    """Times rerun nothing that is current, and an outdated output has one input that is newer than itself."""
    paths, trigger = plan.input_paths(wildcards.path), str(TRIGGER_FILE)
    if not workflow.is_main_process:
        return paths
    # Snakemake would not look below an ancient input that it makes again, so only settled ones are.
    if plan.freshness.is_settled(plan.jobs[wildcards.path]) and not IS_FORCED:
        paths = list(map(ancient, paths))
    return [*paths, trigger if wildcards.path in plan.outdated else ancient(trigger)]


def outputs_of(rule_name):
    """A pattern that matches just the outputs that the plan has for this rule."""
    paths = [re.escape(path) for path, job in plan.jobs.items() if job.rule == rule_name]
    pattern = f"{plan.results}/{{path,{'|'.join(paths) or '(?!)'}}}"
    return directory(pattern) if rule_name not in RULES or RULES[rule_name].makes_folder else pattern


onstart:
    # Snakemake's default limit on submissions leaves a timer for each finished job, which goes on waking the
    # scheduler every second. After a few hundred jobs, that slows training by a quarter.
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None
    session.start(logger, workflow.local_exec and not IN_CONDA)


onsuccess:
    session.end(succeeded=True)


onerror:
    session.end(succeeded=False)
