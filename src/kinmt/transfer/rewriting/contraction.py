"""Two words of a rewrite that the new language always writes as one, as `del` stands for `de el`."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import regex
from scipy.sparse import csr_array

from kinmt.corpus.words import LETTERS
from kinmt.text.accents import fold
from kinmt.transfer.csls import unit_length
from kinmt.transfer.rewriting.words import Words

# By rank: the words that may be contracted, that may be contractions, and that are their contexts.
_PARTS, _WHOLES, _CONTEXTS = 100, 500, 3000
_LEAST_SHARE_OF_WORDS, _FEWEST_USES = 1e-4, 10
# Against the uses that the rewrite would give the two words: their own, and the contraction's either way.
_MOST_APART, _MOST_FACTOR = 0.1, 4
# On each side, a contraction has the neighbours of that side's word.
_LEAST_COSINE = 0.2


class Contraction(NamedTuple):
    words: str
    written: str


def find_contractions(source: Words, target: Words, rewrite: Callable[[str], str]) -> Iterator[Contraction]:
    """Pairs that should be common but are missing, if one word is spelt and used like both together."""
    known = {word: rank for word, rank in target.ranks.items() if rank < _WHOLES and LETTERS.fullmatch(word)}
    rewrites = [
        known.get(rewrite(word)) if LETTERS.fullmatch(word) else None for word in source.words[:_PARTS]
    ]
    expected: Counter[tuple[int, int]] = Counter()
    for (left, right), uses in source.following(1)[:_PARTS, :_PARTS].todok().items():
        if (first := rewrites[left]) is not None and (second := rewrites[right]) is not None:
            expected[first, second] += uses * len(target.text) / len(source.text)
    bigrams = target.following(1)
    before, after = _cosines(bigrams.T.tocsr()), _cosines(bigrams)
    for (first, second), uses in expected.most_common():
        if uses < max(_FEWEST_USES, _LEAST_SHARE_OF_WORDS * len(target.text)):
            return
        if bigrams[first, second] > _MOST_APART * uses:
            continue
        apart = (target.words[first], target.words[second])
        fits = {
            word: min(before[whole, first], after[whole, second])
            for word, whole in known.items()
            if 1 / _MOST_FACTOR <= target.counts[whole] / uses <= _MOST_FACTOR
            and word not in apart
            and _fuses(*apart, word)
        }
        if fits and fits[best := max(fits, key=fits.__getitem__)] >= _LEAST_COSINE:
            yield Contraction(" ".join(apart), best)


def _cosines(bigrams: csr_array) -> np.ndarray:
    """Of the neighbours that the frequent words have oftener than by chance."""
    counts = bigrams[:_WHOLES, :_CONTEXTS].toarray()
    rows = unit_length(np.sqrt((counts - np.outer(counts.sum(1), counts.sum(0)) / counts.sum()).clip(0)))
    return rows @ rows.T


def _fuses(*words: str) -> bool:
    first, second, whole = map(fold, words)
    return any(first.startswith(whole[:cut]) and second.endswith(whole[cut:]) for cut in range(1, len(whole)))


def contractor(contractions: Mapping[str, str]) -> Callable[[str], str]:
    """A second word with a capital belongs to a name, and stays."""
    forms = {
        change(words): change(written)
        for words, written in contractions.items()
        for change in (str.lower, str.capitalize)
    }
    pattern = regex.compile(r"(?<![\p{L}\p{M}'’-])\L<forms>(?![\p{L}\p{M}'’-])", forms=forms)
    return lambda text: pattern.sub(lambda found: forms[found[0]], text) if forms else text
