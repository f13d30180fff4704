"""The subwords folder: all that turns raw text into ids and back. Each model folder holds a copy."""

import logging
import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace as changed
from pathlib import Path
from typing import Literal

import numpy as np

from kinmt.corpus.rows import Rows, in_blocks, lines_by_language
from kinmt.corpus.words import count_words
from kinmt.text.bpe import CODES_FILE, Bpe, learn_merges, read_codes
from kinmt.text.casing import TAGS, lower_and_tag
from kinmt.text.conventions import (
    CONVENTIONS_FILE,
    FIRST_WORD,
    Conventions,
    learn_conventions,
    load_conventions,
    save_conventions,
)
from kinmt.text.markers import MARKERS
from kinmt.text.pieces import Pieces
from kinmt.text.pipeline import load_segmenter
from kinmt.text.reversible import JOINER
from kinmt.text.settings import TEXT_FILE, TextFormat, TokenizerSettings, default_size
from kinmt.text.truecasing import Casing, truecase_counts
from kinmt.text.unigram import SCORES_FILE, Unigram, learn_pieces
from kinmt.text.vocabulary import MARKER_SUBWORDS, RESERVED, VOCABULARY_FILE

log = logging.getLogger(__name__)

_FEWEST_SAMPLED_LINES = 20_000
_MOST_SAMPLED_LINES = 500_000


def learn_subwords(
    out: Path,
    corpora: list[Path],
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
    parts, conventions, markers = list(map(Rows, corpora)), {}, []
    if tokenizer.is_reversible:
        conventions, markers = learn_conventions(parts, lines_by_language(parts)), MARKER_SUBWORDS
        save_conventions(out, conventions)
    words, alphabet = sample_equally(parts, sample, seed, inline_casing, truecase, conventions)
    tags, usual_size = TAGS if inline_casing else (), default_size(_length_in_words(words))
    if kind == "unigram":
        pieces = learn_pieces(words, size or usual_size + len(alphabet))
        Unigram.covering(pieces, [*alphabet, *tags], markers).save(out)
        learned, name = len(pieces) + 1, "pieces"  # SentencePiece counts its unknown piece.
    else:
        merges = read_codes(codes) if codes else learn_merges(words, size or usual_size)
        Bpe.covering(merges, alphabet, [*markers, *tags]).save(out, words)
        learned, name = len(merges), "merges"
    if size and learned < size:
        log.warning("the text is too small for text.subwords.size %d; using %d %s", size, learned, name)
    TextFormat(kind, tokenizer, inline_casing, replace or {}, truecase).save(out)
    log.info("%d %s", learned, name)


def extend_subwords(
    out: Path,
    corpora: list[Path],
    model: Path,
    new_languages: list[str],
    replace: dict[str, dict[str, str]],
    seed: int,
    size: int | None = None,
) -> None:
    """A model's tokens under their old ids, then new characters, then tokens learned on its new languages."""
    text, old = TextFormat.load(model), load_segmenter(model)
    parts, conventions = list(map(Rows, corpora)), {}
    changed(text, replace=replace).save(out)
    if isinstance(old, Pieces):
        shutil.copyfile(model / CONVENTIONS_FILE, out / CONVENTIONS_FILE)
        _fitted(old, parts, new_languages, size).save(out)
        return
    if text.tokenizer.is_reversible:
        conventions = load_conventions(model)
        for language, learned in learn_conventions(parts, lines_by_language(parts)).items():
            conventions[language] = (
                conventions[language].extended(learned) if language in conventions else learned
            )
        save_conventions(out, conventions)
    words, alphabet = sample_equally(
        parts, None, seed, text.inline_casing, text.truecase, conventions, new_languages
    )
    size = size or default_size(_length_in_words(words)) // 2
    if isinstance(old, Unigram):
        pieces = learn_pieces(words, size + len(alphabet)) if words else {}
        Unigram.covering(old.scores | pieces | old.scores, alphabet).save(out)
    else:
        covering = Bpe.covering(old.merges, alphabet, old.vocabulary.subwords[RESERVED:])
        merges = old.merges + (covering.further_merges(words, size) if words else [])
        Bpe.covering(merges, (), covering.vocabulary.subwords[RESERVED:]).save(out, words)
    log.info("%d new units", len(load_segmenter(out).vocabulary) - len(old.vocabulary))


def _fitted(old: Pieces, parts: list[Rows], new_languages: list[str], size: int | None) -> Pieces:
    words: dict[str, Counter[str]] = {language: Counter() for language in sorted(lines_by_language(parts))}
    for part in parts:
        for language in part.languages:
            for block in in_blocks(part.side(language), 10_000):
                words[language].update(" ".join(block).split())
    # Few, since each takes the place of pieces that the model knows.
    size = (
        size or default_size(sum(_length_in_words(words[one]) for one in new_languages if one in words)) // 4
    )
    fitted = old.fitted(words, new_languages, size)
    kept = len(fitted.vocabulary.ids.keys() & old.vocabulary.ids)
    log.info(
        "%d of %d units stay, and %d are new",
        kept,
        len(old.vocabulary.ids),
        len(fitted.vocabulary.ids) - kept,
    )
    return fitted


def sample_equally(
    parts: list[Rows],
    lines: int | None,
    seed: int,
    lowered: Collection[str] = (),
    truecase: bool = False,
    conventions: Mapping[str, Conventions] | None = None,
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
        # There are no tokens yet, so a first word that the conventions do not know keeps its capital.
        casing = Casing(
            conventions[language] if conventions else Conventions(), lambda word: (word.islower(),), truecase
        )
        for block in in_blocks(zip(text, repeats.data, strict=True), 10_000):
            alphabet |= _characters("".join([line for line, _ in block]))
            if conventions:
                block = [(casing.plain_text(line), times) for line, times in block if times]
            elif truecase:
                starts = ((FIRST_WORD.match(line), times) for line, times in block)
                first_words.update([found[2] for found, times in starts if found for _ in range(times)])
            own.update("".join([f"{line} " * times for line, times in block]).split())
        truecase_counts(own, first_words, casing)
        if only is None or language in only:
            for word, count in own.items():
                words[lower_and_tag(word)[0] if language in lowered else word] += count
    if lowered or conventions:
        alphabet.update("".join(alphabet).lower(), "".join(words))
    if conventions:
        alphabet = alphabet - {*MARKERS} | {JOINER}
        for marker in MARKERS:
            del words[marker]
    return words, alphabet


def _length_in_words(words: Counter[str]) -> int:
    return sum(count_words(word) * count for word, count in words.items())


def _characters(text: str) -> set[str]:
    """Ten times as fast as `set(text)`."""
    return set(map(chr, np.flatnonzero(np.bincount(np.frombuffer(text.encode("utf-32-le"), "<i4")))))


def subword_files(folder: Path) -> list[str]:
    text = TextFormat.load(folder)
    own = {"unigram": [SCORES_FILE], "bpe": [CODES_FILE]}.get(text.subwords) or Pieces.files(folder)
    return [TEXT_FILE, VOCABULARY_FILE, *own, *[CONVENTIONS_FILE] * text.has_conventions]


def copy_subwords(source: Path, target: Path) -> None:
    for name in subword_files(source):
        shutil.copyfile(source / name, target / name)
