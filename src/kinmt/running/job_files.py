"""The files through which a job and the workflow speak, also across a cluster."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kinmt.files import atomic, digest_json, read_json, write_json
from kinmt.status import Status


class Stamp(NamedTuple):
    """What an output was made from and, if it is published, the digests that kinmt gave each of its files."""

    fingerprint: str | None
    files: dict[str, list[str]]


def fingerprint(key: str, parents: list[str | None], digests: list[str | None]) -> str:
    """Of a job's settings and of all content that it comes from. The shards of one job count once."""
    return digest_json([key, sorted(set(map(str, parents))), digests])


class JobFiles(NamedTuple):
    results: Path
    # Of the job's output, under the results.
    path: str

    def file(self, kind: str) -> Path:
        return self.results / f"work/jobs/{self.path.removeprefix('work/')}.{kind}"

    @property
    def log(self) -> Path:
        return self.results / f"logs/{self.path}.log"

    def clear(self) -> None:
        for kind in ("error", "status"):
            self.file(kind).unlink(missing_ok=True)

    def error(self) -> str | None:
        return self.file("error").read_text(encoding="utf-8") if self.file("error").exists() else None

    def set_stamp(self, stamp: Stamp) -> None:
        with atomic(self.file("stamp")) as partial:
            write_json(partial, stamp._asdict())

    def stamp(self) -> Stamp | None:
        with suppress(OSError, ValueError):
            return Stamp(**read_json(self.file("stamp")))
        return None

    def fingerprint(self) -> str | None:
        return stamp.fingerprint if (stamp := self.stamp()) else None

    def set_status(self, status: Status) -> None:
        self.file("status").write_text(json.dumps(status))

    def status(self) -> Status | None:
        with suppress(OSError, ValueError):  # It is not running, or is writing just now.
            return Status(*read_json(self.file("status")))
        return None

    def add_span(self, start: float, end: float) -> None:
        with suppress(OSError), self.file("spans").open("a") as stream:
            stream.write(f"{start} {end}\n")

    def spans(self) -> list[tuple[float, float]]:
        """When each of its attempts began and ended its work, without starting Python and loading torch."""
        lines = self.file("spans").read_text().split("\n")[:-1] if self.file("spans").exists() else []
        return [(float(start), float(end)) for start, end in map(str.split, lines)]
