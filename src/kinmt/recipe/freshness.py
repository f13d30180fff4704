"""Which outputs are current. That follows from the results folder, the recipe and the inputs' content.

A job stamps its output with a fingerprint of its key and of the content of all files that it comes from.
Times play no part, and neither does Snakemake's own metadata, so a results folder can be moved or copied.
"""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from kinmt.errors import KinmtError
from kinmt.files import atomic, digest, digest_json, file_state, read_json, write_json
from kinmt.recipe.jobs import Job, Source
from kinmt.running.notes import Notes, notes_name

_DIGESTS_FILE = "work/digests.json"
# A file that changed this lately could change again without a new time.
_SETTLING_SECONDS = 2
# What releases without stamps wrote into a published folder.
_UNSTAMPED_NAMES = re.compile(
    r"(config|conventions|text|training|unigram|vocabulary)\.json|model(\.\d+)?\.safetensors|bpe\.codes|README\.md"
    r"|(words|rules)\.tsv|[\w-]+\.[\w-]+-[\w-]+\.txt"
)


class Freshness:
    def __init__(self, results: Path) -> None:
        self._results = results
        self._known: dict[str, list] = {}
        with suppress(OSError, ValueError):
            self._known = read_json(results / _DIGESTS_FILE)
        # Of each of the user's files, when it was hashed.
        self.states: dict[Path, list[int]] = {}
        self._digest, self.fingerprint = cache(self._hash), cache(self._fingerprint)
        self.is_settled = cache(self._is_settled)

    def _hash(self, file: Path) -> str:
        """A large corpus is read again only if its size, inode or time of change differs."""
        state = self.states[file] = file_state(file)
        known = self._known.get(name := str(file.resolve()))
        if known and known[0] == state:
            return known[1]
        is_old, content = time.time() - state[-1] / 1e9 > _SETTLING_SECONDS, digest(file)
        if is_old:
            self._known[name] = [state, content]
        return content

    def save(self) -> None:
        with atomic(self._results / _DIGESTS_FILE) as partial:
            write_json(partial, self._known)

    def _fingerprint(self, job: Job) -> str:
        parents = [
            list(map(self._digest, parent.files()))
            if isinstance(parent, Source)
            else self.fingerprint(parent)
            for parent in job.inputs
        ]
        # The shards of one piece of work count once, as in keys.
        return digest_json([job.key, list(dict.fromkeys(map(str, parents)))])

    def is_current(self, job: Job) -> bool:
        stamp = self._notes(job).stamp()
        return (self._results / job.path).exists() and stamp.get("fingerprint") == self.fingerprint(job)

    def _is_settled(self, job: Job) -> bool:
        """Whether it is current, and so is all that it comes from."""
        parents = (parent for parent in job.inputs if isinstance(parent, Job))
        return self.is_current(job) and all(map(self.is_settled, parents))

    def _notes(self, job: Job) -> Notes:
        return Notes(self._results / notes_name(job.path))

    def refuse_to_overwrite(self, jobs: Iterable[Job]) -> None:
        """Snakemake deletes an output before it is made again, with all that is in it."""
        if foreign := [str(file) for job in jobs if job.published for file in self._foreign_files(job)]:
            names = ", ".join(foreign[:5]) + ", …" * (len(foreign) > 5)
            raise KinmtError(
                f"This run would overwrite or remove {names}, which kinmt did not write, or which you have "
                "edited. Move that away, or set `--config results=FOLDER`."
            )

    def _foreign_files(self, job: Job) -> Iterator[Path]:
        output, stamp = self._results / job.path, self._notes(job).stamp()
        has_run = (self._results / "logs" / f"{job.path}.log").exists()
        for file in sorted(output.iterdir()) if output.is_dir() else [output] * output.exists():
            name = file.name if file != output else ""
            if stamp:
                is_ours = file.is_file() and stamp["files"].get(name) == digest(file)
            else:
                is_ours = has_run and file.is_file() and (not name or bool(_UNSTAMPED_NAMES.fullmatch(name)))
            # The Finder leaves one of its own in each folder that it shows.
            if not (is_ours or name in (".snakemake_timestamp", ".DS_Store")):
                yield file
