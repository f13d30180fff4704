"""Language tags and names as people write them in file names, headers and translation memories."""

import re
from functools import cache
from typing import NamedTuple

from babel import Locale, localedata
from babel.core import get_global

# `de`, `dsb_Latn`, `pt-BR`, `es-419`, `sr-Latn-RS`. After a hyphen, a region is in capitals.
TAG = r"(?:[a-z]{2,3}|[A-Z]{2,3}(?![-_]))(?:[-_][A-Za-z]{4})?(?:-[A-Z]{2}|_[A-Za-z]{2,3}|[-_]\d{3})?"
_ANY_CASE = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:[-_]\w+)*", re.IGNORECASE)
# Besides a file's own languages, those in which a header may name them.
_HEADER_LANGUAGES = ("en", "es", "fr", "de", "pt", "ru", "ar", "zh", "id", "it")


class Tag(NamedTuple):
    language: str
    script: str = ""
    region: str = ""

    @property
    def written_in(self) -> str:
        """Its script, if it or its region says so: `zh-TW` is in Hant."""
        likely = get_global("likely_subtags")
        guess = likely.get(f"{self.language}_{self.region}") or likely.get(self.language, "")
        return self.script or (guess.split("_")[1] if guess and self.region else "")

    def fit(self, wanted: "Tag") -> int:
        """0 if it is another language, script or region; else the higher, the more exactly it is `wanted`."""
        scripts, regions = {self.written_in, wanted.written_in} - {""}, {self.region, wanted.region} - {""}
        if self.language != wanted.language or len(scripts) > 1 or len(regions) > 1:
            return 0
        return 1 + (self.script == wanted.script) + (self.region == wanted.region)


@cache
def parse_tag(text: str) -> Tag:
    """`deu` is `de`. Anything that is no tag stands for itself."""
    if not (found := _ANY_CASE.fullmatch(text)):
        return Tag(text.lower())
    language = found[1].lower()
    if len(language) == 3:
        language = get_global("language_aliases").get(language, language).partition("_")[0]
    return Tag(language, (found[2] or "").title(), (found[3] or "").upper())


@cache
def language_names(*own: str) -> dict[str, str]:
    """CLDR's names in lower case, each with its language. `own` are more languages to have them in."""
    locales = [
        Locale(name) for name in (*own, *_HEADER_LANGUAGES) if name.isalpha() and localedata.exists(name)
    ]
    return {name.lower(): code for locale in locales for code, name in locale.languages.items()}


def is_known(tag: Tag) -> bool:
    return tag.language in Locale("en").languages
