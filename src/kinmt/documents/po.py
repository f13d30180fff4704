"""gettext's catalogues. Entries without a translation get one, marked fuzzy."""

import re
from typing import Any

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from kinmt.corpus.catalogues import parse_po, require_language
from kinmt.corpus.tags import parse_tag
from kinmt.documents.inline import Translate, translate_texts

_PRINTF = re.compile(r"%(?:%|(\d+\$)?[-+#0']*[\d*]*(?:\.[\d*]+)?(?:(?:hh?|ll?|[Lqjzt])?[a-zA-Z@]|<PRI\w+>))")
# These may name an argument by its number.
_NUMBERING_FORMATS = ("c-format", "objc-format", "php-format", "java-printf-format")
_ACCELERATOR = re.compile(r"(?:^|(?<= ))[_&](?=[^\W\d_]+\b(?!;))")


def translate_po(content: bytes, translate: Translate, target: str) -> bytes:
    catalogue = parse_po(content)
    forms = _completed_header(catalogue, target)
    units = [unit for unit in catalogue.units if unit.istranslatable() and not any(_strings(unit.target))]
    sources = [source for unit in units for source in _strings(unit.source)]
    lines = [_numbered(_without_accelerator(source)) for source in sources]
    translations = dict(zip(sources, translate_texts(lines, translate), strict=True))
    for unit in units:
        may_number = any(map(unit.hastypecomment, _NUMBERING_FORMATS))
        texts = [
            _with_accelerator(_unnumbered(translations[source], source, may_number), source)
            for source in _strings(unit.source)
        ]
        # A language with one form uses it for any count.
        unit.target = [texts[0], *texts[1:] * (forms - 1)] if forms > 1 and texts[1:] else texts[-1]
        unit.markfuzzy()
    return bytes(catalogue).replace(b"\n", b"\r\n") if b"\r\n" in content else bytes(catalogue)


def _strings(text: Any) -> list[str]:
    return list(map(str, getattr(text, "strings", [text or ""])))


def _completed_header(catalogue: Any, target: str) -> int:
    """A template has blanks for these. Returns the number of plural forms."""
    header = catalogue.parseheader()
    require_language(header.get("Language"), target)
    changes = {"Content-Type": "text/plain; charset=UTF-8", "Language": header.get("Language") or target}
    if not re.search(r"nplurals\s*=\s*\d", plural := header.get("Plural-Forms", "")):
        try:
            plural = get_plural(parse_tag(target).language).plural_forms
        except (ValueError, UnknownLocaleError):
            plural = get_plural("en").plural_forms
        changes["Plural-Forms"] = plural
    catalogue.updateheader(add=True, **changes)
    catalogue.encoding = "UTF-8"
    return int(re.findall(r"nplurals\s*=\s*(\d+)", plural)[0])


def _arguments(text: str) -> list[re.Match[str]]:
    return [found for found in _PRINTF.finditer(text) if found[0] not in ("%%", "%m")]


def _is_positional(source: str) -> bool:
    return len(found := _arguments(source)) > 1 and not any(one[1] for one in found)


def _replaced(text: str, arguments: list[str]) -> str:
    remaining = iter(arguments)
    return _PRINTF.sub(lambda found: next(remaining, found[0]) if _arguments(found[0]) else found[0], text)


def _numbered(source: str) -> str:
    """So that it shows if the translation has them in another order."""
    numbered = [f"%{number}${found[0][1:]}" for number, found in enumerate(_arguments(source), 1)]
    return _replaced(source, numbered) if _is_positional(source) else source


def _unnumbered(translation: str, source: str, may_number: bool) -> str:
    """Where numbers are not allowed, another order would crash the program, so the source's is kept."""
    order = [int((found[1] or "0$")[:-1]) for found in _arguments(translation)]
    if not _is_positional(source) or (may_number and "*" not in source and order != sorted(order)):
        return translation
    return _replaced(translation, [found[0] for found in _arguments(source)])


def _accelerator(source: str) -> str:
    found = _ACCELERATOR.findall(source)
    return found[0] if found and source.count(found[0]) == 1 else ""


def _without_accelerator(source: str) -> str:
    return source.replace(_accelerator(source), "", 1)


def _with_accelerator(translation: str, source: str) -> str:
    """Before the first word."""
    return re.sub(r"(?:^|(?<=\s))(?=[^\W\d_])", _accelerator(source), translation, count=1)
