"""Translating whole corpora: test sets, and text to be trained on."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path

from kinmt.corpus.rows import Rows, Shard, write_rows
from kinmt.decoding.engine import BLOCK_LINES, Engine
from kinmt.decoding.settings import SearchSettings
from kinmt.status import Status, tell_status


def back_translate(
    out: Path,
    corpus: Path,
    model: Path,
    languages: tuple[str, str],
    settings: SearchSettings,
    seed: int,
    shard: Shard,
    lines: int | None = None,
) -> None:
    """Pair one shard's lines with their translations, greedily unless `settings` say otherwise.

    With `lines`, only that many are taken from the corpus, evenly spread.
    Shards are made of whole blocks, so that batches and samples do not depend on the number of shards.
    """
    rows = Rows(corpus)
    lines = min(lines or rows.lines, rows.lines)
    first, last = shard.bounds(lines, BLOCK_LINES)
    chosen = (
        line for index, line in enumerate(rows.side(languages[0])) if index * lines % rows.lines < lines
    )
    originals, sources = tee(islice(chosen, first, last))
    translations = Engine.for_corpus(model, languages).stream(
        sources,
        languages,
        replace(settings, beam=settings.beam or 1),
        seed + first // BLOCK_LINES,
    )
    translations = _telling_status(translations, min(last, lines) - first)
    sides = dict(sorted(zip(languages, (originals, translations), strict=True)))
    write_rows(out, list(sides), zip(*sides.values(), strict=True))


def _telling_status(translations: Iterator[str], lines: int) -> Iterator[str]:
    start = time.monotonic()
    tell_status(Status(0, None))
    for done, line in enumerate(translations, 1):
        yield line
        if done % BLOCK_LINES == 0:
            tell_status(Status(done / lines, (time.monotonic() - start) * (lines / done - 1)))


def translate_test_set(
    out: Path, test_set: Path, model: Path, settings: SearchSettings, seed: int, into: str | None = None
) -> None:
    """Each direction into a file such as `dsb-de.txt`."""
    rows = Rows(test_set)
    first, second = rows.languages
    translator = Engine.for_corpus(model, (first, second))
    for source, target in ((first, second), (second, first)):
        if into in (None, target):
            with (out / f"{source}-{target}.txt").open("w", encoding="utf-8", newline="\n") as stream:
                for line in translator.stream(rows.side(source), (source, target), settings, seed):
                    stream.write(line + "\n")
