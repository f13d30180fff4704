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
        counts = np.zeros(len(bpe.vocabulary), _COUNT)
        with (
            (out / f"{language}.tokens").open("wb") as tokens,
            (out / f"{language}.lengths").open("wb") as lengths,
        ):
            for block in in_blocks(map(bpe.encode, rows.side(language)), 10_000):
                sentences = Sentences.from_lists(block)
                sentences.tokens.astype(_INTEGER).tofile(tokens)
                sentences.lengths.astype(_INTEGER).tofile(lengths)
                counts += np.bincount(sentences.tokens, minlength=len(counts))
        counts.tofile(out / f"{language}.counts")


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
