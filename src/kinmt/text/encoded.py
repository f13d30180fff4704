"""Encoded corpora on disk: for each language its ids, its sentence lengths and its token counts."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kinmt.corpus.parallel import in_shards
from kinmt.corpus.rows import Rows, Shard, in_blocks
from kinmt.files import concatenate, visible_files
from kinmt.text.pipeline import TextPipeline
from kinmt.text.sentences import Sentences

# Bare little-endian arrays, so that shards are joined by concatenation.
_INTEGER = "<i4"
_COUNT = "<i8"


def encode(out: Path, tokenized: Path, subwords: Path) -> None:
    pipeline, rows = TextPipeline(subwords), Rows(tokenized)

    def encode_shard(folder: Path, shard: Shard) -> None:
        for language in rows.languages:
            for as_source in {False, language in pipeline.format.inline_casing}:
                lines = in_blocks(rows.side(language, shard), 1000)
                blocks = (pipeline.encode_corpus(block, language, as_source) for block in lines)
                write_side(folder, language, blocks, len(pipeline.vocabulary), as_source)

    with in_shards(out, encode_shard) as shards:
        _join_encoded(out, shards)


def write_side(
    corpus: Path, language: str, blocks: Iterable[Sentences], vocabulary_size: int, as_source: bool = False
) -> None:
    counts = np.zeros(vocabulary_size, _COUNT)
    tokens_file, lengths_file = _files(corpus, language, as_source)
    with tokens_file.open("wb") as tokens, lengths_file.open("wb") as lengths:
        for sentences in blocks:
            tokens.write(sentences.tokens.astype(_INTEGER).data)
            lengths.write(sentences.lengths.astype(_INTEGER).data)
            counts += np.bincount(sentences.tokens, minlength=vocabulary_size)
    if not as_source:
        (corpus / f"{language}.counts").write_bytes(counts.data)


def _files(corpus: Path, language: str, as_source: bool) -> tuple[Path, Path]:
    """A language with inline casing has a second pair of files, for when it is the source."""
    stem = f"{language}.source-" if as_source else f"{language}."
    return corpus / f"{stem}tokens", corpus / f"{stem}lengths"


def _join_encoded(out: Path, shards: list[Path]) -> None:
    for file in visible_files(shards[0]):
        if file.suffix == ".counts":
            (out / file.name).write_bytes(subword_counts(shards, file.stem).data)
        else:
            concatenate([shard / file.name for shard in shards], out / file.name)


def languages_in(corpus: Path) -> list[str]:
    return sorted(path.stem for path in corpus.glob("*.tokens"))


def open_sentences(corpus: Path, language: str, as_source: bool = False) -> Sentences:
    tokens, lengths = _files(corpus, language, as_source and _files(corpus, language, True)[0].exists())
    return Sentences(np.asarray(np.memmap(tokens, _INTEGER, "r")), np.fromfile(lengths, _INTEGER))


def open_sides(corpus: Path) -> dict[str, tuple[Sentences, Sentences]]:
    """Each language as a source and as a target. What is the same text is mapped only once."""
    targets = {language: open_sentences(corpus, language) for language in languages_in(corpus)}
    return {
        language: (
            open_sentences(corpus, language, True) if _files(corpus, language, True)[0].exists() else text,
            text,
        )
        for language, text in targets.items()
    }


def subword_counts(corpora: Iterable[Path], language: str) -> np.ndarray:
    """How often each token occurs in the given language's side of these corpora."""
    return np.sum([np.fromfile(corpus / f"{language}.counts", _COUNT) for corpus in corpora], axis=0)
