"""A user's own replacement rules, for a spelling reform or another script."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from kinmt.corpus.rows import Rows, write_rows


def replacer(rules: dict[str, str]) -> Callable[[str], str]:
    """One pass, in which the longest match wins. A rule in lower case also holds for capitals."""
    if not rules:
        return str
    rules = {
        unicodedata.normalize("NFC", old): unicodedata.normalize("NFC", new) for old, new in rules.items()
    }
    lowered = [(old, new) for old, new in rules.items() if old.islower()]
    table = {case(old): case(new) for case in (str.upper, str.capitalize) for old, new in lowered} | rules
    pattern = re.compile("|".join(map(re.escape, sorted(table, key=len, reverse=True))))
    return lambda line: pattern.sub(lambda found: table[found[0]], line)


def replace(out: Path, corpus: Path, rules: dict[str, dict[str, str]]) -> None:
    rows = Rows(corpus)
    sides = [replacer(rules.get(language, {})) for language in rows.languages]
    write_rows(
        out, rows.languages, ([apply(side) for apply, side in zip(sides, row, strict=True)] for row in rows)
    )
