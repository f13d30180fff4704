"""The subwords folder: all that turns raw text into ids and back. Each model folder holds a copy."""

import logging
import math
import shutil
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

from kinmt.corpus.rows import Rows, in_blocks
from kinmt.files import read_json, write_json
from kinmt.text.bpe import CODES_FILE, Bpe, learn_merges, read_codes
from kinmt.text.settings import TokenizerSettings
from kinmt.text.vocabulary import VOCABULARY_FILE

log = logging.getLogger(__name__)

_TEXT_FILE = "text.json"
SUBWORD_FILES = (CODES_FILE, VOCABULARY_FILE, _TEXT_FILE)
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
) -> None:
    parts = [Rows(shard) for shard in shards]
    words, alphabet = sample_equally(parts, sample, seed)
    if codes is not None:
        merges = read_codes(codes)
    else:
        wanted = size or _default_size(words.total())
        merges = learn_merges(words, wanted)
        if size and len(merges) < size:
            log.warning("the text is too small for text.subwords.size %d; using %d merges", size, len(merges))
    bpe = Bpe.covering(merges, alphabet)
    bpe.save(out, words)
    write_json(out / _TEXT_FILE, {"subwords": "bpe", "tokenizer": asdict(tokenizer)})
    log.info("%d merges, %d units", len(merges), len(bpe.vocabulary))


def sample_equally(parts: list[Rows], lines: int | None, seed: int) -> tuple[Counter[str], set[str]]:
    """The words in `lines` random lines of each language, and the characters of all lines."""
    sizes: Counter[str] = Counter()
    for part in parts:
        sizes.update(dict.fromkeys(part.languages, part.lines))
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
        for block in in_blocks(zip(text, repeats.data, strict=True), 10_000):
            alphabet.update("".join([line for line, _ in block]))
            words.update("".join([f"{line} " * times for line, times in block]).split())
    return words, alphabet


def _default_size(sampled_words: int) -> int:
    return min(32_000, max(200, int(round(4 * math.sqrt(sampled_words), -2))))


def load_tokenizer_settings(folder: Path) -> TokenizerSettings:
    return TokenizerSettings(**read_json(folder / _TEXT_FILE)["tokenizer"])


def copy_subwords(source: Path, target: Path) -> None:
    for name in SUBWORD_FILES:
        shutil.copyfile(source / name, target / name)
