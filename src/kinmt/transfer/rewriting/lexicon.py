"""What each word of a language becomes in its kin, learned from the two texts alone."""

import logging
import math
from collections import Counter
from itertools import starmap
from typing import Literal, NamedTuple

from scipy.sparse import csr_array

from kinmt.corpus.words import LETTERS
from kinmt.errors import KinmtError
from kinmt.transfer.rewriting.contexts import Neighbours, context_vectors
from kinmt.transfer.rewriting.deciphering import decipher
from kinmt.transfer.rewriting.endings import Endings
from kinmt.transfer.rewriting.match_probabilities import cognate_probabilities, match_probabilities
from kinmt.transfer.rewriting.pairing import match_words
from kinmt.transfer.rewriting.plausibility import Plausibility
from kinmt.transfer.rewriting.spelling import Spelling, are_alike
from kinmt.transfer.rewriting.words import Words
from kinmt.transfer.settings import RewriteSettings

log = logging.getLogger(__name__)

_LONGEST_WORD = 40
_EARLY_WORDS = 6000
# Spelling is learned from the pairs above this score.
_SURE_SCORE = 5
# How many uses a word's respelling is worth: some, and a share of the word's own.
_RESPELLING_USES, _RESPELLING_SHARE = 1.0, 0.06
# A respelling loses worth if the new text has it this many times less often than the kin has its word.
_RARITY_FORGIVEN = 5


class Rewrite(NamedTuple):
    share: float
    text: str
    by: Literal["rules", "pair", "list"] = "rules"


class Lexicon:
    """Pairs words and learns spelling from the pairs, in turn. Then it checks both against the new text."""

    def __init__(
        self,
        source: Words,
        target: Words,
        languages: tuple[str, str],
        settings: RewriteSettings,
        listed: list[tuple[str, str]],
    ) -> None:
        """`listed` are pairs that are known to be right."""
        listed = [pair for pair in listed if all(map(LETTERS.fullmatch, pair))]
        self._listed: dict[str, list[str]] = {}
        for word, partner in dict.fromkeys(listed):
            self._listed.setdefault(word, []).append(partner)
        known = {
            source.ranks[a]: target.ranks[b] for a, b in listed if a in source.ranks and b in target.ranks
        }
        self._source, self._target = source, target
        self._expected_counts = dict(zip(source.words, source.expected_counts(target).tolist(), strict=True))
        self._plausibility = Plausibility(
            Counter(dict(zip(target.words, target.counts.tolist(), strict=True)))
        )
        self.spelling = Spelling(listed)
        ours, theirs = Neighbours(source), Neighbours(target)
        same = {rank: target.ranks[word] for rank, word in enumerate(source.words) if word in target.ranks}
        ranks: dict[int, int] = {}
        for rounds_left in reversed(range(settings.rounds)):
            frequent = min(settings.words, _EARLY_WORDS) if rounds_left else settings.words
            spellings = [max(self._respellings(word)).text for word in source.words[:frequent]]
            respelt = {
                rank: target.ranks[text] for rank, text in enumerate(spellings) if text in target.ranks
            }
            ranks = same | respelt | ranks | known
            endings = Endings(source, target, ranks)
            matches = match_words(
                source, target, spellings, context_vectors(ours, theirs, ranks, endings, frequent), endings
            )
            ranks = matches.mutual()
            pairs = [(source.words[a], target.words[b]) for a, b in matches.mutual(_SURE_SCORE).items()]
            pairs = listed + [pair for pair in pairs if all(map(LETTERS.fullmatch, pair))]
            if not any(starmap(are_alike, pairs)):
                raise KinmtError(
                    f"No word of {languages[0]} is like one of {languages[1]}. "
                    "Rewriting needs two close languages, in one script: see `text.replace`."
                )
            self.spelling = Spelling(pairs)
        log.info("%d words are paired, %d of them with themselves", len(pairs), sum(a == b for a, b in pairs))
        spelt = self._spelling_priors()
        matched = match_probabilities(matches, spelt, ours, theirs, Endings(source, target, ranks))
        uses = decipher(source, target, spelt + matched)
        self._uses = (uses * matched.maximum(cognate_probabilities(spelt))).tocsr()

    def rewrites(self, word: str) -> list[Rewrite]:
        """Of a word in lower case, the likeliest first."""
        if partners := self._listed.get(word):
            return [Rewrite(1 / len(partners), partner, "list") for partner in partners]
        respellings = self._respellings(word)
        if (rank := self._source.ranks.get(word)) is None:
            return sorted(respellings, reverse=True)
        worth = _RESPELLING_USES + _RESPELLING_SHARE * self._source.count(word)
        uses: dict[str, float] = {}
        for share, text, _ in respellings:
            rarity = self._expected_counts[word] / (self._target.count(text) + 1)
            uses[text] = uses.get(text, 0) + worth * share * min(1, _RARITY_FORGIVEN / rarity)
        by_rules = set(uses)
        row = slice(*self._uses.indptr[rank : rank + 2])
        for partner, count in zip(
            self._uses.indices[row].tolist(), self._uses.data[row].tolist(), strict=True
        ):
            if LETTERS.fullmatch(text := self._target.words[partner]):
                uses[text] = uses.get(text, 0) + count
        total = sum(uses.values())
        return sorted(
            [
                Rewrite(count / total, text, "rules" if text in by_rules else "pair")
                for text, count in uses.items()
            ],
            reverse=True,
        )

    def _candidates(self, word: str) -> list[tuple[float, str]]:
        return (
            self.spelling.candidates(word)
            if len(word) <= _LONGEST_WORD and LETTERS.fullmatch(word)
            else [(0, word)]
        )

    def _respellings(self, word: str) -> list[Rewrite]:
        candidates = self._candidates(word)
        if len(candidates) == 1:
            return [Rewrite(1, candidates[0][1])]
        expected_count = self._expected_counts.get(word, 0)
        scores = [score + self._plausibility(text, expected_count) for score, text in candidates]
        best = max(scores)
        odds = [math.exp(score - best) for score in scores]
        return [Rewrite(odd / sum(odds), text) for odd, (_, text) in zip(odds, candidates, strict=True)]

    def _spelling_priors(self) -> csr_array:
        known = self._target.ranks
        cells = [
            (math.exp(score), rank, known[text])
            for rank, word in enumerate(self._source.words)
            for score, text in self._candidates(word)
            if text in known
        ]
        shares, rows, columns = zip(*cells, strict=True)
        return csr_array((shares, (rows, columns)), shape=(len(self._source), len(self._target)))
