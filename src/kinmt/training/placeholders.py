"""Teaching a model to place markers, which most corpora have only for numbers.

In some pairs, a word and its translation are replaced by a slot, followed by one, or put in a pair of tags
(after Hanneman and Dinu, 2020). Which tokens translate each other is counted in the corpus itself.
"""

from random import Random

import numpy as np

from kinmt.corpus.words import LETTERS, UNSPACED_LETTER
from kinmt.text.casing import TAGS
from kinmt.text.markers import CLOSERS, ENDINGS, OPENERS, SIZES, SLOTS
from kinmt.text.reversible import JOINER
from kinmt.text.segmenter import Segmenter
from kinmt.text.sentences import Sentences
from kinmt.text.vocabulary import MARKER_IDS, PAD, WORD_END

# A small corpus needs the larger share to give enough examples.
_ENOUGH_PAIRS, _SHARES_OF_PAIRS = 10_000, (0.1, 0.2)
_FURTHER_CHANCE, _TAGS_CHANCE, _REPLACING_CHANCE, _NUMBER_CHANCE = 0.35, 0.4, 0.75, 0.25
_MOST_CELLS = 4_000_000
_LEAST_DICE = 0.25
# A token in more of the sentences than this is an article or the like, for which no placeholder stands.
_COMMONEST = 0.08
_LONGEST_STRETCH = 6
_TAG_IDS = frozenset(MARKER_IDS[marker] for marker in OPENERS + CLOSERS)
Ids = list[int]


def likely_partners(sources: Sentences, targets: Sentences, is_word: np.ndarray) -> np.ndarray:
    """For each source token the target token with the highest Dice coefficient, or else padding."""
    size, cells = len(is_word), int(np.dot(sources.lengths.astype(np.int64), targets.lengths))
    rows = np.arange(0, len(sources), max(1, -(-cells // _MOST_CELLS)))

    def distinct_words(text: Sentences) -> tuple[Sentences, np.ndarray]:
        sample = text.take(rows)
        owners, subwords = np.divmod(np.unique(sample.owners() * size + sample.tokens), size)
        counts = np.bincount(subwords, minlength=size)
        kept = (is_word & (counts <= max(5, _COMMONEST * len(rows))))[subwords]
        return Sentences(subwords[kept], np.bincount(owners[kept], minlength=len(rows))), counts

    (ours, our_counts), (theirs, their_counts) = distinct_words(sources), distinct_words(targets)
    beside = theirs.take(ours.owners())
    meetings, together = np.unique(
        np.repeat(ours.tokens, beside.lengths) * size + beside.tokens, return_counts=True
    )
    subwords, others = np.divmod(meetings, size)
    # One meeting is chance, unless both are the same name.
    dice = 2 * (together - (subwords != others)) / (our_counts[subwords] + their_counts[others])
    order = np.argsort(dice, kind="stable")[np.count_nonzero(dice < _LEAST_DICE) :]
    best = len(order) - 1 - np.unique(subwords[order][::-1], return_index=True)[1]
    partners = np.full(size, PAD)
    partners[subwords[order[best]]] = others[order[best]]
    return partners


class MarkerNoise:
    """For one direction of one parallel corpus."""

    def __init__(self, sources: Sentences, targets: Sentences, segmenter: Segmenter) -> None:
        self._segmenter, self._subwords = segmenter, segmenter.vocabulary.subwords
        is_word = np.array(
            [bool(LETTERS.match(subword)) and len(subword.encode()) > 2 for subword in self._subwords]
        )
        self._partners = likely_partners(sources, targets, is_word).tolist()
        self._share = np.clip(_ENOUGH_PAIRS / len(sources), *_SHARES_OF_PAIRS)
        self._joiner = segmenter.encode(JOINER)

    def add_to(
        self, sources: Sentences, targets: Sentences, seed: np.random.Generator
    ) -> tuple[Sentences, Sentences]:
        rows = np.flatnonzero(seed.random(len(sources)) < self._share)
        random = Random(int(seed.integers(2**62)))
        pairs = zip(sources.take(rows).to_lists(), targets.take(rows).to_lists(), strict=True)
        marked = [self._marked(source, target, random) for source, target in pairs]
        return (
            sources.replacing(rows, Sentences.from_lists([source for source, _ in marked])),
            targets.replacing(rows, Sentences.from_lists([target for _, target in marked])),
        )

    def _marked(self, source: Ids, target: Ids, random: Random) -> tuple[Ids, Ids]:
        while True:
            links = [
                (at, target.index(partner))
                for at, subword in enumerate(source)
                if (partner := self._partners[subword])
                and target.count(partner) == source.count(subword) == 1
            ]
            with_tags = random.random() < _TAGS_CHANCE
            free = [
                marker for marker in (OPENERS if with_tags else SLOTS) if MARKER_IDS[marker] not in source
            ]
            if not (links and free):
                return source, target
            marker, first = random.choice(free[: random.choice((1, len(free)))]), random.randrange(len(links))
            stretch = _stretch(links, first, random) if with_tags else links[first : first + 1]
            sides = [
                self._parted(ids, min(at), max(at))
                for ids, at in zip((source, target), zip(*stretch, strict=True), strict=True)
            ]
            if not any(_TAG_IDS.intersection(words) for _, words, _ in sides):
                left, right, keeps = _change(
                    marker,
                    random,
                    any(UNSPACED_LETTER.match(self._subwords[words[0]]) for _, words, _ in sides),
                )
                source, target = (
                    before + left + words * keeps + right + after for before, words, after in sides
                )
            if random.random() >= _FURTHER_CHANCE:
                return source, target

    def _parted(self, ids: Ids, first: int, last: int) -> tuple[Ids, Ids, Ids]:
        """What is before, in and after the words of these tokens. Without spaces, a token is a word."""
        subwords, start, end = self._subwords, first, last + 1
        while start and not subwords[ids[start - 1]].endswith((WORD_END, *TAGS)):
            start -= 1
        while end < len(ids) and (
            subwords[ids[end]] in TAGS or not subwords[ids[end - 1]].endswith((WORD_END, *TAGS))
        ):
            end += 1
        if not UNSPACED_LETTER.match(subwords[ids[first]]):
            return ids[:start], ids[start:end], ids[end:]
        head, words = (self._as_words(part) for part in (ids[start:first], ids[first : last + 1]))
        is_inside = not subwords[ids[last]].endswith(WORD_END)
        return (
            ids[:start] + head + self._joiner * bool(head),
            words,
            self._joiner * is_inside + ids[last + 1 :],
        )

    def _as_words(self, ids: Ids) -> Ids:
        return self._segmenter.encode(
            "".join([self._subwords[index] for index in ids if self._subwords[index] not in TAGS])
        )


def _stretch(links: list[tuple[int, int]], first: int, random: Random) -> list[tuple[int, int]]:
    """One link, or several that stand together on both sides."""
    stretch = links[first : first + random.choice((1, 2, 3))]
    ours, theirs = zip(*stretch, strict=True)
    between = sum(min(theirs) <= at <= max(theirs) for _, at in links)
    widths = (max(ours) - min(ours), max(theirs) - min(theirs))
    return stretch if between == len(stretch) and max(widths) <= _LONGEST_STRETCH else stretch[:1]


def _change(marker: str, random: Random, is_unspaced: bool) -> tuple[Ids, Ids, bool]:
    """What goes before and after the words, and whether they stay."""
    if marker in OPENERS:
        return [MARKER_IDS[marker]], [MARKER_IDS[CLOSERS[OPENERS.index(marker)]]], True
    # Thai puts spaces around numbers and Chinese does not, so only real ones may teach that.
    if random.random() < _NUMBER_CHANCE and not is_unspaced:
        marker += random.choice(("", random.choice(SIZES))) + random.choice(ENDINGS)
    return [], [MARKER_IDS[character] for character in marker], random.random() >= _REPLACING_CHANCE
