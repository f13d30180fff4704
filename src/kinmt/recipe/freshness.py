"""Which outputs are current. That follows from the results folder, the recipe and the inputs' content.

A job stamps its output with a fingerprint of its key and of the content of all files that it comes from.
Times play no part, and neither does Snakemake's own metadata, so a results folder can be moved or copied.
"""

import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from kinmt.files import atomic, digest, file_state, read_json, write_json
from kinmt.recipe.job import Job
from kinmt.running.job_files import JobFiles, fingerprint

_DIGESTS_FILE = "work/digests.json"
# A file that changed this lately could change again without a new time.
_SETTLING_SECONDS = 2


class Freshness:
    """As things stand when each job is first asked about."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._known: dict[str, list] = {}
        with suppress(OSError, ValueError):
            self._known = read_json(results / _DIGESTS_FILE)
        self._digest, self._fingerprint = cache(self._hash), cache(self._expected)
        self.is_current = cache(self._is_current)

    def _hash(self, file: Path) -> str | None:
        """A large corpus is read again only if its size, inode or time of change differs."""
        if not file.exists():  # Another workflow's rule has yet to make it.
            return None
        state, known = file_state(file), self._known.get(name := str(file.resolve()))
        if known and known[0] == state:
            return known[1]
        is_old, content = time.time() - state[-1] / 1e9 > _SETTLING_SECONDS, digest(file)
        if is_old:
            self._known[name] = [state, content]
        return content

    def save(self) -> None:
        with atomic(self._results / _DIGESTS_FILE) as partial:
            write_json(partial, self._known)

    def _expected(self, job: Job) -> str:
        return fingerprint(
            job.key, [*map(self._fingerprint, job.parents)], [*map(self._digest, job.source_files)]
        )

    def _is_current(self, job: Job) -> bool:
        stamp, place = JobFiles(self._results, job.path).stamp(), self._results / job.path
        wanted = [
            self._results / job.output,
            place,
            *(place / name for name in (stamp.files if stamp else ())),
        ]
        return bool(stamp and all(map(Path.exists, wanted)) and stamp.fingerprint == self._fingerprint(job))
