# Plans the recipe, and gives the rules their inputs, resources and commands from that plan.

import fnmatch
import re
import sys
from functools import cache
from pathlib import Path

from snakemake.utils import available_cpu_count

import kinmt
from kinmt.errors import KinmtError
from kinmt.recipe.costs import Estimator
from kinmt.recipe.plan import Plan
from kinmt.recipe.session import TRIGGER_FILE, Session
from kinmt.running import resources as job_resources

try:
    if IS_MODULE:
        settings = dict(config)
        if "recipe" in settings:
            plan = Plan(Path(settings.pop("recipe")), settings, needs_files=False)
        else:
            plan = Plan(Path(workflow.main_snakefile), inline=settings, needs_files=False)
    else:
        # Snakemake's own `config` is not used: it merges recipes, and reads the language `no` as false.
        recipe_file, *others = workflow.overwrite_configfiles or [Path(workflow.basedir, "config.yaml")]
        if others:
            raise KinmtError("--configfile takes one recipe. Put the differences under `variants`.")
        plan = Plan(Path(recipe_file), workflow.config_settings.config)
    session = Session(plan, lambda path: IS_MODULE and any(rule.is_producer(path) for rule in workflow.rules))
    if workflow.is_main_process:
        session.check()
except (KinmtError, OSError) as error:
    sys.exit(f"kinmt: {error}")

RESULTS, CORES = plan.results, workflow.resource_settings.cores
# On a cluster, a local rule stays on the submitting host. Compute nodes are often offline, and a short job
# would wait in the queue for longer than it runs.
TEXT_IS_SMALL = session.text_is_small
ENVIRONMENT = str(kinmt.SNAKEFILE.with_name("envs") / "kinmt.yaml")
PYTHON = [sys.executable]
if "conda" in map(str, workflow.deployment_settings.deployment_method):
    # A conda environment has the libraries, and takes kinmt itself from where this run has it.
    PYTHON = ["python", str(Path(ENVIRONMENT).with_name("borrow.py")), str(Path(kinmt.__file__).parent)]

estimator = Estimator(RESULTS)
ESTIMATED = {
    "mem_mb": lambda wildcards, attempt: estimator.memory_mb(session.job(wildcards), attempt),
    "runtime": lambda wildcards, attempt: estimator.minutes(session.job(wildcards), attempt),
}


wildcard_constraints:
    key=r"[0-9a-f]{16}(\.\d+-of-\d+)?",


def by_size(wildcards):
    return estimator.threads(session.job(wildcards))


@cache
def start():
    """With the first job that is looked at. Only then are the options known, and a module has no hooks."""
    try:
        session.start(workflow.dryrun)
    except (KinmtError, OSError) as error:
        raise WorkflowError(f"kinmt: {error}") from None
    # Under its default limit on submissions, Snakemake wakes once a second for each job that has finished.
    # After a few hundred jobs, that slows training on the same machine by a quarter.
    scheduling = workflow.scheduling_settings
    limit = scheduling and scheduling.max_jobs_per_timespan
    if limit and workflow.local_exec and (limit.max_jobs, limit.timespan) == (100, 1):
        scheduling.max_jobs_per_timespan = None
    # The default profile's `cores: all` would hold each of a cluster's jobs to the login node's cores.
    if not workflow.local_exec and CORES == available_cpu_count():
        workflow.register_resource("_cores", sys.maxsize)


def regardless_of_time(job, paths):
    """Snakemake would not look below an ancient input that it makes again, so only settled ones are."""
    if not workflow.is_main_process:
        return paths
    start()
    options = workflow.dag_settings
    is_settled = session.is_settled(job) and not (
        options.forceall or options.forcerun or options.forcetargets
    )
    return list(map(ancient, paths)) if is_settled else paths


def inputs(*names):
    """The job's arguments that are files. An outdated output has one more, which is newer than itself."""

    def paths(wildcards):
        job = session.job(wildcards)
        found = session.input_paths(job)
        assert set(found) <= set(names), f"rule {job.rule} must name the inputs {', '.join(found)}"
        named = {name: regardless_of_time(job, files) for name, files in found.items()}
        if workflow.is_main_process:
            start()
            named["trigger"] = str(TRIGGER_FILE) if session.is_outdated(job) else ancient(str(TRIGGER_FILE))
        return named

    return unpack(paths)


def one_of(*patterns):
    """A wildcard for just these of the plan's published names. Others are free for other rules."""
    names = [re.escape(name) for pattern in patterns for name in fnmatch.filter(plan.jobs, pattern)]
    return f"{{name,{'|'.join(names) or '(?!)'}}}"


def published(pattern):
    """The job writes results/PATTERN, and Snakemake watches a mark in its place. targets.smk says why."""
    return RESULTS / f"work/published/{one_of(pattern)}.done"


def publishing_job(wildcards):
    job = session.job(wildcards)
    return regardless_of_time(job, [str(RESULTS / job.output)])


def calling(function):
    """Snakemake reruns nothing for a change in a parameter that takes `output` or `threads`."""

    def command(wildcards, threads, resources):
        given = job_resources.Resources.of(threads, resources, CORES, workflow.remote_exec)
        call = plan.call_file(session.job(wildcards), given, write=not workflow.dryrun)
        return [*PYTHON, "-P", "-m", "kinmt.running", function, str(call)]

    return {"label": lambda wildcards, output: session.job(wildcards).label, "command": command}
