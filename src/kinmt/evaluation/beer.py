"""BEER, by the official program. Its trained weights are the metric, so there is no other way."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from kinmt.errors import KinmtError

_TOTAL = re.compile(r"total BEER\s+(\d+(?:\.\d+)?(?:[eE]-?\d+)?)")


def beer(program: Path, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """Times 100, as papers give it."""
    # Under plain names in a folder of their own: the program splits its arguments at spaces and colons.
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{index}.txt" for index in range(1 + len(references))]
        for name, lines in zip(names, [hypotheses, *references], strict=True):
            Path(folder, name).write_text(
                "".join(f"{' '.join(line.split())}\n" for line in lines), encoding="utf-8"
            )
        command = [str(program.absolute()), "-s", names[0], "-r", ":".join(names[1:])]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode or not (total := _TOTAL.search(done.stdout)):
        said = " ".join((done.stderr or done.stdout).split())[-300:]
        raise KinmtError(f"{program} gave no BEER score ({said}). It needs Java, and the rest of its folder.")
    return 100 * float(total[1])
