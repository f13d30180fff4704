"""The files through which a job and the workflow speak, also across a cluster."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from kinmt.files import atomic, read_json, write_json
from kinmt.status import Status


def notes_name(output: str) -> str:
    """The description's path under the results folder."""
    return f"work/jobs/{output.removeprefix('work/')}.json"


class Notes(NamedTuple):
    description: Path

    def file(self, kind: str) -> Path:
        return self.description.with_suffix(f".{kind}")

    def describe(self, description: dict[str, Any]) -> None:
        self.clear()
        with atomic(self.description) as partial:
            write_json(partial, description)

    def read(self) -> dict[str, Any]:
        return read_json(self.description)

    def clear(self) -> None:
        for kind in ("error", "status"):
            self.file(kind).unlink(missing_ok=True)

    def fail(self, message: str) -> None:
        self.file("error").write_text(
            f"{self.read()['label']}: {message}", encoding="utf-8", errors="replace"
        )

    def error(self) -> str | None:
        return self.file("error").read_text(encoding="utf-8") if self.file("error").exists() else None

    def set_stamp(self, fingerprint: str, files: dict[str, str]) -> None:
        """What the output was made from and, if users see it, the digests of its files."""
        with atomic(self.file("stamp")) as partial:
            write_json(partial, {"fingerprint": fingerprint, "files": files})

    def stamp(self) -> dict[str, Any]:
        try:
            return read_json(self.file("stamp"))
        except (OSError, ValueError):
            return {}

    def set_status(self, status: Status) -> None:
        self.file("status").write_text(json.dumps(status))

    def status(self) -> Status | None:
        try:
            return Status(*read_json(self.file("status")))
        except (OSError, ValueError):  # It is not running, or is writing just now.
            return None

    def add_span(self, start: float, end: float) -> None:
        with self.file("spans").open("a") as stream:
            stream.write(f"{start} {end}\n")

    def spans(self) -> list[tuple[float, float]]:
        """When each of its attempts began and ended its work, without starting Python and loading torch."""
        lines = self.file("spans").read_text().split("\n")[:-1] if self.file("spans").exists() else []
        return [(float(start), float(end)) for start, end in map(str.split, lines)]
