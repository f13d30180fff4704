"""The subwords folder: all that turns raw text into ids and back. Each model folder holds a copy."""

import logging
import math
import shutil
from collections import Counter
from collections.abc import Collection
from dataclasses import replace as changed
from pathlib import Path
from typing import Literal

import numpy as np

from kinmt.corpus.rows import Rows, in_blocks, lines_by_language
from kinmt.text.bpe import CODES_FILE, Bpe, learn_merges, read_codes
from kinmt.text.casing import TAGS, lower_and_tag
from kinmt.text.settings import TEXT_FILE, TextFormat, TokenizerSettings
from kinmt.text.truecasing import first_word, truecase_counts
from kinmt.text.unigram import SCORES_FILE, Unigram, learn_pieces
from kinmt.text.vocabulary import RESERVED, VOCABULARY_FILE

log = logging.getLogger(__name__)

_FEWEST_SAMPLED_LINES = 20_000
_MOST_SAMPLED_LINES = 500_000


def learn_subwords(
    out: Path,
    shards: list[Path],
    tokenizer: TokenizerSettings,
    seed: int,
    size: int | None = None,
    sample: int | None = None,
    codes: Path | None = None,
    kind: Literal["bpe", "unigram"] = "bpe",
    inline_casing: tuple[str, ...] = (),
    replace: dict[str, dict[str, str]] | None = None,
    truecase: bool = False,
) -> None:
    words, alphabet = sample_equally(list(map(Rows, shards)), sample, seed, inline_casing, truecase)
    tags = TAGS if inline_casing else ()
    if kind == "unigram":
        pieces = learn_pieces(words, size or default_size(words.total()) + len(alphabet))
        Unigram.covering(pieces, [*alphabet, *tags]).save(out)
        learned, name = len(pieces) + 1, "pieces"  # SentencePiece counts its unknown piece.
    else:
        merges = read_codes(codes) if codes else learn_merges(words, size or default_size(words.total()))
        Bpe.covering(merges, alphabet, tags).save(out, words)
        learned, name = len(merges), "merges"
    if size and learned < size:
        log.warning("the text is too small for text.subwords.size %d; using %d %s", size, learned, name)
    TextFormat(kind, tokenizer, inline_casing, replace or {}, truecase).save(out)
    log.info("%d %s", learned, name)


def extend_subwords(
    out: Path,
    shards: list[Path],
    model: Path,
    new_languages: list[str],
    replace: dict[str, dict[str, str]],
    seed: int,
    size: int | None = None,
) -> None:
    """A model's units under their old ids, then new characters, then units learned on its new languages."""
    text, old = TextFormat.load(model), load_segmenter(model)
    parts = [Rows(shard) for shard in shards]
    words, alphabet = sample_equally(parts, None, seed, text.inline_casing, text.truecase, new_languages)
    size = size or default_size(words.total()) // 2
    if isinstance(old, Unigram):
        pieces = learn_pieces(words, size + len(alphabet)) if words else {}
        Unigram.covering(old.scores | pieces | old.scores, alphabet).save(out)
    else:
        covering = Bpe.covering(old.merges, alphabet, old.vocabulary.units[RESERVED:])
        merges = old.merges + (covering.further_merges(words, size) if words else [])
        Bpe.covering(merges, (), covering.vocabulary.units[RESERVED:]).save(out, words)
    changed(text, replace=replace).save(out)
    log.info("%d new units", len(load_segmenter(out).vocabulary) - len(old.vocabulary))


def sample_equally(
    parts: list[Rows],
    lines: int | None,
    seed: int,
    lowered: Collection[str] = (),
    truecase: bool = False,
    only: Collection[str] | None = None,
) -> tuple[Counter[str], set[str]]:
    """The words in `lines` random lines of each language, and the characters of all lines."""
    sizes = lines_by_language(parts)
    if lines is None:
        # A tiny language is repeated rather than allowed to shrink the others' samples.
        floor = min(_FEWEST_SAMPLED_LINES, max(sizes.values()))
        lines = min(max(min(sizes.values()), floor), _MOST_SAMPLED_LINES)

    words: Counter[str] = Counter()
    alphabet: set[str] = set()
    random = np.random.default_rng(seed)
    for language, size in sorted(sizes.items()):
        repeats = np.full(size, lines // size, np.int32)
        repeats[random.choice(size, lines % size, replace=False)] += 1
        text = (line for part in parts if language in part.languages for line in part.side(language))
        own: Counter[str] = Counter()
        first_words: Counter[str] = Counter()
        for block in in_blocks(zip(text, repeats.data, strict=True), 10_000):
            alphabet |= _characters("".join([line for line, _ in block]))
            own.update("".join([f"{line} " * times for line, times in block]).split())
            if truecase:
                first_words.update([first_word(line) for line, times in block for _ in range(times)])
        truecase_counts(own, first_words)
        if only is None or language in only:
            for word, count in own.items():
                words[lower_and_tag(word)[0] if language in lowered else word] += count
    if lowered:
        alphabet.update("".join(alphabet).lower(), "".join(words))
    return words, alphabet


def _characters(text: str) -> set[str]:
    """Ten times as fast as `set(text)`."""
    return set(map(chr, np.flatnonzero(np.bincount(np.frombuffer(text.encode("utf-32-le"), "<i4")))))


def default_size(sampled_words: int) -> int:
    return min(32_000, max(200, int(round(4 * math.sqrt(sampled_words), -2))))


def load_segmenter(folder: Path) -> Bpe | Unigram:
    text = TextFormat.load(folder)
    segmenter = Unigram.load(folder) if text.subwords == "unigram" else Bpe.load(folder)
    segmenter.truecase = text.truecase
    return segmenter


def subword_files(folder: Path) -> list[str]:
    return [
        TEXT_FILE,
        VOCABULARY_FILE,
        SCORES_FILE if TextFormat.load(folder).subwords == "unigram" else CODES_FILE,
    ]


def copy_subwords(source: Path, target: Path) -> None:
    for name in subword_files(source):
        shutil.copyfile(source / name, target / name)
