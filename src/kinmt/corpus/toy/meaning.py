"""What a toy sentence says, in no language."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from random import Random

from kinmt.corpus.toy import lexicon


@dataclass(frozen=True)
class Phrase:
    noun: str
    is_name: bool = False
    plural: bool = False
    definite: bool = False
    count: int | None = None
    adjective: str | None = None


@dataclass(frozen=True)
class Clause:
    subject: Phrase
    verb: str
    past: bool
    negated: bool
    object: Phrase | None
    place: tuple[str, Phrase] | None
    adverb: str | None


@dataclass(frozen=True)
class Sentence:
    first: Clause
    second: tuple[str, Clause] | None
    mark: str


@cache
def _ranking(words: str, context: str) -> tuple[Sequence[str], Sequence[float]]:
    """Zipf's law. A context has its own favourites, which is what word vectors learn from."""
    ranked = words.split()
    if context:
        Random(context).shuffle(ranked)
    return ranked, list(accumulate(1 / (rank + 1) for rank in range(len(ranked))))


class Meanings:
    def __init__(self, random: Random) -> None:
        self._random = random

    def sentence(self) -> Sentence:
        second = (self._pick(lexicon.CONJUNCTIONS), self._clause()) if self._chance(0.15) else None
        return Sentence(self._clause(), second, "!" if self._chance(0.1) else ".")

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def _pick(self, words: str, context: str = "") -> str:
        ranked, weights = _ranking(words, context if self._chance(0.6) else "")
        return self._random.choices(ranked, cum_weights=weights)[0]

    def _clause(self) -> Clause:
        subject = self._phrase("animal" if self._chance(0.25) else "person")
        kind = self._random.choice(list(lexicon.VERBS))
        verb = self._pick(lexicon.VERBS[kind], subject.noun)
        has_place = self._chance(0.3 if kind else 0.8)
        return Clause(
            subject=subject,
            verb=verb,
            past=self._chance(0.5),
            negated=self._chance(0.12),
            object=self._phrase(kind, verb) if kind else None,
            place=(self._pick(lexicon.PREPOSITIONS), self._phrase("place", subject.noun))
            if has_place
            else None,
            adverb=self._pick(lexicon.ADVERBS, verb) if self._chance(0.2) else None,
        )

    def _phrase(self, kind: str, context: str = "") -> Phrase:
        if kind == "person" and self._chance(0.15):
            return Phrase(self._pick(lexicon.NAMES), is_name=True)
        noun = self._pick(lexicon.NOUNS[kind], context)
        adjective = self._pick(lexicon.ADJECTIVES[kind], noun) if self._chance(0.35) else None
        if kind != "place" and self._chance(0.08):
            return Phrase(noun, plural=True, count=self._random.randint(2, 20), adjective=adjective)
        return Phrase(noun, plural=self._chance(0.3), definite=self._chance(0.6), adjective=adjective)
