"""Encoded corpora on disk: for each language its ids, its sentence lengths and its unit counts."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kinmt.corpus.rows import Rows, in_blocks
from kinmt.files import concatenate
from kinmt.text.bpe import Bpe
from kinmt.text.sentences import Sentences

# Bare little-endian arrays, so that shards are joined by concatenation.
_INTEGER = "<i4"
_COUNT = "<i8"


def encode(out: Path, tokenized: Path, subwords: Path) -> None:
    bpe = Bpe.load(subwords)
    rows = Rows(tokenized)
    for language in rows.languages:
        blocks = in_blocks(map(bpe.encode, rows.side(language)), 10_000)
        write_side(out, language, map(Sentences.from_lists, blocks), len(bpe.vocabulary))


def write_side(corpus: Path, language: str, blocks: Iterable[Sentences], vocabulary_size: int) -> None:
    counts = np.zeros(vocabulary_size, _COUNT)
    with (
        (corpus / f"{language}.tokens").open("wb") as tokens,
        (corpus / f"{language}.lengths").open("wb") as lengths,
    ):
        for sentences in blocks:
            sentences.tokens.astype(_INTEGER).tofile(tokens)
            sentences.lengths.astype(_INTEGER).tofile(lengths)
            counts += np.bincount(sentences.tokens, minlength=vocabulary_size)
    counts.tofile(corpus / f"{language}.counts")


def join_encoded(out: Path, shards: list[Path]) -> None:
    for language in languages_in(shards[0]):
        for name in (f"{language}.tokens", f"{language}.lengths"):
            concatenate([shard / name for shard in shards], out / name)
        unit_counts(shards, language).tofile(out / f"{language}.counts")


def languages_in(corpus: Path) -> list[str]:
    return sorted(path.stem for path in corpus.glob("*.tokens"))


def open_sentences(corpus: Path, language: str) -> Sentences:
    tokens = np.memmap(corpus / f"{language}.tokens", _INTEGER, "r")
    return Sentences(np.asarray(tokens), np.fromfile(corpus / f"{language}.lengths", _INTEGER))


def unit_counts(corpora: Iterable[Path], language: str) -> np.ndarray:
    """How often each unit occurs in the given language's side of these corpora."""
    return np.sum([np.fromfile(corpus / f"{language}.counts", _COUNT) for corpus in corpora], axis=0)
