"""Which sentences to check: an estimate of each translation's chrF, and flags for what went wrong."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics.chrf import CHRF

from kinmt.assisting.lexicon import Lexicon, telling_words
from kinmt.text.protected import find_spans, outside

DROPPED_TEXT, UNKNOWN_WORDS, WRONG_LANGUAGE = "dropped_text", "unknown_words", "wrong_language"
_LEAST_SHARE_OF_FIT, _OTHER_LANGUAGES_LEAD = 0.42, 8.0
_FEWEST_LETTERS = 8
_SHORTEST_SHARE, _FEWEST_TOKENS = 0.6, 6
# Least squares against sentence chrF, on dev sets of English-Spanish and Lower Sorbian-German, both ways.
_WEIGHTS, _ONE_WAY_WEIGHTS = (-0.2, 0.5, 0.1, 0.13, 0.28), (-0.21, 0.76, 0.14, 0.13)
_USUAL_FIT = 1.5
_CHRF = CHRF()


class Evidence(NamedTuple):
    """About one sentence. `round_trip` is None if the model does not know the way back."""

    source: str
    text: str
    # How the model would have said it otherwise.
    greedy: str
    # Of each token, and of the end.
    log_probabilities: np.ndarray
    round_trip: str | None


def prose_of(text: str) -> str:
    return " ".join(outside(text, find_spans(text)))


def unknown_words(text: str, lexicon: Lexicon) -> list[str]:
    """Those of which the model knows no form."""
    words = dict.fromkeys(telling_words(prose_of(text))) if lexicon.ranks else ()
    return [word for word in words if lexicon.ranks.keys().isdisjoint(lexicon.inflections(word))]


def is_unlike(text: str, lexicon: Lexicon) -> bool:
    """Spelt as the language spells nothing."""
    text = prose_of(text)
    is_telling = bool(lexicon.ranks) and sum(map(len, telling_words(text))) >= _FEWEST_LETTERS
    return is_telling and lexicon.fit(text) < _LEAST_SHARE_OF_FIT * lexicon.usual_fit


def is_more_like_another(text: str, language: str, lexicons: Mapping[str, Lexicon]) -> bool:
    found = {name: lexicon.likelihood(prose_of(text)) for name, lexicon in lexicons.items() if lexicon.ranks}
    return language in found and max(found.values()) > found[language] + _OTHER_LANGUAGES_LEAD


def drops_text(tokens: tuple[int, int], usual_ratio: float) -> bool:
    return tokens[0] >= _FEWEST_TOKENS and tokens[1] < _SHORTEST_SHARE * usual_ratio * tokens[0]


def features(evidence: Evidence, target: Lexicon) -> list[float]:
    """The model's certainty, its agreement with itself, and how usual the words are that it wrote."""

    def likeness(text: str, other: str) -> float:
        return _CHRF.sentence_score(text, [other]).score / 100

    source, text, greedy, log_probabilities, round_trip = evidence
    fit = target.fit(prose_of(text)) if target.ranks else _USUAL_FIT
    found = [1, float(np.exp(log_probabilities).mean()), likeness(greedy, text), fit]
    return found if round_trip is None else [*found, likeness(round_trip, source)]


def confidence(evidence: Evidence, target: Lexicon) -> float:
    weights = _ONE_WAY_WEIGHTS if evidence.round_trip is None else _WEIGHTS
    return float(np.clip(np.dot(features(evidence, target), weights), 0, 1))
