"""Putting a job's output where users look for it. Only what kinmt wrote there is replaced."""

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest, visible_files
from kinmt.running.job_files import JobFiles, Stamp

# What releases without stamps wrote into a published folder, or as a file of its own.
_UNSTAMPED_NAMES = re.compile(
    r"|(config|text|training|unigram|vocabulary)\.json|model(\.\d+)?\.safetensors|bpe\.codes|README\.md"
    r"|(words|rules)\.tsv|[\w-]+\.[\w-]+-[\w-]+\.txt"
)


def _by_name(output: Path) -> dict[str, Path]:
    """An output that is one file has the empty name."""
    if output.is_dir():
        return {file.name: file for file in visible_files(output)}
    return {"": output} if output.exists() else {}


def stamp_of(job: JobFiles) -> Stamp:
    """Where an earlier release ran the job, and left no stamp, the files of its names count as ours."""
    if stamp := job.stamp():
        return stamp
    present = _by_name(job.results / job.path) if job.log.exists() else {}
    return Stamp(
        None, {name: [digest(present[name])] for name in filter(_UNSTAMPED_NAMES.fullmatch, present)}
    )


def refuse_to_overwrite(output: Path, stamp: Stamp, names: Collection[str] = ()) -> None:
    """`names` are those that the job will write, as far as they are known."""
    for name, file in _by_name(output).items():
        if name in {"", *names, *stamp.files} and digest(file) not in stamp.files.get(name, ()):
            raise KinmtError(
                f"This run would overwrite {file}, which kinmt did not write, or which you have edited. "
                "Move it away, or set `--config results=FOLDER`."
            )


def publish(job: JobFiles, made: Path, fingerprint: str) -> None:
    """Old files go before new ones come, so a kill can leave a folder incomplete but never mixed."""
    output, new, stamp = job.results / job.path, _by_name(made), job.stamp() or Stamp(None, {})
    refuse_to_overwrite(output, stamp, new)
    own = stamp.files
    digests = {name: [digest(file)] for name, file in new.items()}
    job.set_stamp(Stamp(None, {name: own.get(name, []) + digests.get(name, []) for name in own | digests}))
    for name in own:
        (output / name).unlink(missing_ok=True)
    for name, file in new.items():
        with atomic(output / name) as partial:
            shutil.move(file, partial)
    job.set_stamp(Stamp(fingerprint, digests))
