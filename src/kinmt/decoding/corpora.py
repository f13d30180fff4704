"""Translating whole corpora: test sets, and text to be trained on."""

from dataclasses import replace
from itertools import tee
from pathlib import Path

from kinmt.corpus.rows import Rows, Shard, write_rows
from kinmt.decoding.settings import SearchSettings
from kinmt.decoding.translator import BLOCK_LINES, Translator


def back_translate(
    out: Path,
    corpus: Path,
    model: Path,
    languages: tuple[str, str],
    settings: SearchSettings,
    seed: int,
    shard: Shard,
) -> None:
    """Pair one shard's lines with their translations, greedily unless `settings` say otherwise.

    Shards are made of whole blocks, so that batches and samples do not depend on the number of shards.
    """
    rows = Rows(corpus)
    column = rows.languages.index(languages[0])
    originals, sources = tee(row[column] for row in rows.shard(shard, BLOCK_LINES))
    first_block = shard.bounds(rows.lines, BLOCK_LINES)[0] // BLOCK_LINES
    translations = _translator(model, languages).stream(
        sources, languages, replace(settings, beam=settings.beam or 1), seed + first_block
    )
    sides = dict(sorted(zip(languages, (originals, translations), strict=True)))
    write_rows(out, list(sides), zip(*sides.values(), strict=True))


def translate_test_set(out: Path, test_set: Path, model: Path, settings: SearchSettings, seed: int) -> None:
    """Both directions, each into a file such as `dsb-de.txt`."""
    rows = Rows(test_set)
    first, second = rows.languages
    translator = _translator(model, (first, second))
    for source, target in ((first, second), (second, first)):
        with (out / f"{source}-{target}.txt").open("w", encoding="utf-8", newline="\n") as stream:
            for line in translator.stream(rows.side(source), (source, target), settings, seed):
                stream.write(line + "\n")


def _translator(model: Path, languages: tuple[str, str]) -> Translator:
    # A stage from before a language joins is scored on it too, as the baseline for those after.
    translator = Translator(model)
    translator.model.add_languages(languages)
    return translator
