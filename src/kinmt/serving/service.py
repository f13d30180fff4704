"""What the server does with text, apart from HTTP."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from babel import Locale

from kinmt.assisting.glossary import read_terms
from kinmt.corpus.pairs import names_both
from kinmt.corpus.tags import parse_tag
from kinmt.errors import KinmtError
from kinmt.serving.batching import Batcher
from kinmt.translator import Translator

Languages = tuple[str, str]
_DOCUMENT_LINES = 64


def _name_of(code: str) -> str:
    language, *details = parse_tag(code)
    name = Locale("en").languages.get(language, code)
    return f"{name} ({code})" if any(details) and name != code else name


class Service:
    def __init__(self, translator: Translator, glossary: Path | None = None) -> None:
        self._translator, self._batcher = translator, Batcher()
        self.directions = list(
            filter(translator.directions.translates, product(translator.languages, translator.languages))
        )
        self.has_scores = not translator.is_export
        if not self.directions:
            raise KinmtError("The model was never trained to translate. Give a stage that was.")
        self._terms = self._read_both_ways(glossary) if glossary else {}
        self._glossaries = {way: translator.read_glossary(terms, way) for way, terms in self._terms.items()}

    def _read_both_ways(self, glossary: Path) -> dict[Languages, dict[str, str]]:
        ways = [way for way in self.directions if names_both(glossary, way)]
        if not ways:
            raise KinmtError(
                f"{glossary} must name its columns' languages in a first line, such as "
                f"{' and '.join(self.directions[0])}, since the server translates several ways."
            )
        return {way: read_terms(glossary, way) for way in ways}

    def languages(self) -> list[dict[str, Any]]:
        return [
            {
                "code": code,
                "name": _name_of(code),
                "targets": [target for source, target in self.directions if source == code],
            }
            for code in self._translator.languages
        ]

    def check(self, languages: Languages) -> None:
        self._translator.check([], languages)

    def detect(self, text: str, target: str | None = None) -> Future[list[Any]]:
        """Among the languages that are translated into `target`."""
        sources = sorted({source for source, into in self.directions if target in (None, into)})

        def work(texts: list[str]) -> list[str]:
            found = [
                self._translator.assistant.detect(one, sources) if sources[1:] else "".join(sources)
                for one in texts
            ]
            if not all(found):
                raise KinmtError("The model cannot tell this text's language. Give `source`.")
            return list(map(str, found))

        return self._batcher.submit(("detect", target), work, [text])

    def submit(
        self,
        method: str,
        lines: list[str],
        languages: Languages,
        terms: Mapping[str, str],
        is_under_way: bool = False,
    ) -> Future[list[Any]]:
        """`method` is `translate` or `assess`. `terms` come before the server's own."""

        def work(batch: list[str]) -> list[Any]:
            glossary = (
                self._terms.get(languages, {}) | dict(terms) if terms else self._glossaries.get(languages)
            )
            return getattr(self._translator, method)(
                batch, source=languages[0], target=languages[1], glossary=glossary
            )

        return self._batcher.submit((method, languages, json.dumps(terms)), work, lines, is_under_way)

    def n_best(self, lines: list[str], languages: Languages, count: int) -> Future[list[Any]]:
        work = partial(self._translator.n_best, source=languages[0], target=languages[1], n=count)
        return self._batcher.submit(("n_best", languages, count), work, lines)

    def in_turns(self, languages: Languages, terms: Mapping[str, str]) -> Callable[[list[str]], list[str]]:
        """For a document, which lets other requests in between its parts. It blocks."""

        def translate(lines: list[str]) -> list[str]:
            parts = (
                (lines[at : at + _DOCUMENT_LINES], at > 0) for at in range(0, len(lines), _DOCUMENT_LINES)
            )
            return [
                text
                for part, is_later in parts
                for text in self.submit("translate", part, languages, terms, is_later).result()
            ]

        return translate
