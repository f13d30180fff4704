"""Translating sentence by sentence, with a glossary and with a verdict on each."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from kinmt.assisting import confidence
from kinmt.assisting.confidence import Evidence
from kinmt.assisting.glossary import Glossary, Pair
from kinmt.assisting.lexicon import Lexicon, telling_words
from kinmt.decoding.settings import GREEDY, SearchSettings
from kinmt.text.pipeline import TextPipeline

if TYPE_CHECKING:
    from kinmt.decoding.engine import Engine

Languages = tuple[str, str]


class Assessment(NamedTuple):
    """`confidence` is from 0 to 1. A line has its `sentences`, whose texts spell its own."""

    text: str
    confidence: float
    flags: tuple[str, ...] = ()
    unknown_words: tuple[str, ...] = ()
    sentences: tuple["Assessment", ...] = ()


class Assistant:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._lexicon = cache(lambda language: Lexicon(_forms(engine.text, language)))

    def glossary(self, terms: Mapping[str, str], languages: Languages) -> Glossary:
        return Glossary(terms, *map(self._lexicon, languages))

    def detect(self, text: str, languages: Sequence[str]) -> str | None:
        """None if the model has no list of words."""
        known = [language for language in languages if self._lexicon(language).ranks]
        prose = confidence.prose_of(text[:1000])
        return max(known, key=lambda language: self._lexicon(language).likelihood(prose), default=None)

    def sentences(
        self, lines: Sequence[str], languages: Languages, settings: SearchSettings, glossary: Glossary | None
    ) -> list[list[Pair]]:
        """Each line's sentences and their translations, which have the spacing that follows them."""
        engine = self._engine
        translated = engine.by_sentence(lines, languages, settings)
        if not glossary:
            return translated
        pairs = [(source, text.strip()) for line in translated for source, text in line]
        mended = iter(
            glossary.apply(
                pairs,
                lambda marked: list(engine.stream(marked, languages, settings, 1)),
                lambda tried: [float(own.sum()) for own in engine.forced(languages).log_probabilities(tried)],
            )
        )
        return [
            [(source, text.replace(text.strip(), next(mended), 1)) for source, text in line]
            for line in translated
        ]

    def assess(self, lines: list[list[Pair]], languages: Languages) -> list[Assessment]:
        pairs = list(dict.fromkeys(pair for line in lines for pair in line if _has_words(pair[0])))
        evidence = self.evidence([(source, text.strip()) for source, text in pairs], languages)
        verdicts = {pair: self._verdict(one, languages) for pair, one in zip(pairs, evidence, strict=True)}
        return [
            _of_line(
                [verdicts.get(pair, Assessment("", 1.0))._replace(text=pair[1]) for pair in line],
                [len(source) * _has_words(source) for source, _ in line],
            )
            for line in lines
        ]

    def evidence(self, pairs: list[Pair], languages: Languages) -> list[Evidence]:
        engine, back = self._engine, (languages[1], languages[0])
        sources, texts = [source for source, _ in pairs], [text for _, text in pairs]
        greedy = engine.stream(sources, languages, GREEDY, 1, quietly=True)
        trips = (
            engine.stream(texts, back, GREEDY, 1, quietly=True)
            if engine.directions.translates(back)
            else repeat(None)
        )
        return list(
            map(Evidence, sources, texts, greedy, engine.forced(languages).log_probabilities(pairs), trips)
        )

    def _verdict(self, evidence: Evidence, languages: Languages) -> Assessment:
        source, lexicons = evidence.source, {one: self._lexicon(one) for one in self._engine.languages}
        unknown = confidence.unknown_words(source, lexicons[languages[0]])
        score = confidence.confidence(evidence, lexicons[languages[1]])
        lengths = [self._engine.directions.length(way) for way in (languages, (languages[1], languages[0]))]
        usual_ratio = lengths[1] / lengths[0] if lengths[0] and lengths[1] else 1
        tokens = (self._engine.count_tokens(source, languages), len(evidence.log_probabilities) - 1)
        is_unlike = confidence.is_unlike(source, lexicons[languages[0]])
        is_foreign = is_unlike or confidence.is_more_like_another(source, languages[0], lexicons)
        flags = {
            confidence.DROPPED_TEXT: confidence.drops_text(tokens, usual_ratio),
            confidence.UNKNOWN_WORDS: unknown,
            confidence.WRONG_LANGUAGE: is_foreign,
        }
        # Nonsense is copied with great certainty, and comes back whole.
        return Assessment("", score / (1 + is_unlike), tuple(filter(flags.get, flags)), tuple(unknown))


def _forms(text: TextPipeline, language: str) -> list[str]:
    return text.conventions[language].forms if language in text.conventions else []


def _has_words(text: str) -> bool:
    return bool(telling_words(confidence.prose_of(text)))


def _of_line(sentences: list[Assessment], weights: list[int]) -> Assessment:
    total = sum(one.confidence * weight for one, weight in zip(sentences, weights, strict=True))
    return Assessment(
        "".join([one.text for one in sentences]),
        total / sum(weights) if any(weights) else 1.0,
        tuple(sorted({flag for one in sentences for flag in one.flags})),
        tuple(dict.fromkeys(word for one in sentences for word in one.unknown_words)),
        tuple(one for one in sentences if one.text),
    )
