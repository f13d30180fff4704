"""Translation memories in TMX."""

import logging
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO
from xml.etree.ElementTree import Element, ParseError, iterparse

import regex

from kinmt.corpus.lines import MAX_LINE_BYTES
from kinmt.corpus.tags import Tag, parse_tag
from kinmt.corpus.words import UNSPACED
from kinmt.errors import KinmtError

log = logging.getLogger(__name__)

_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the markup of the original document, not its words. One that stands alone may be a line break.
_PAIRED_CODES, _LONE_CODES = {"bpt", "ept", "it"}, {"ph", "ut", "x"}
# XML cannot hold this character.
_LONE_CODE = "\0"
# OmegaT writes its tags as text: <g0>, </g0>, <x1/>, <br2/>.
_OMEGAT_TAG = regex.compile(r"</?[a-z]{1,3}\d+(/)?>")
_CODES_BETWEEN_WORDS = regex.compile(rf"(?<=[^\s\0\p{{Ps}}{UNSPACED}])\0++(?=[\p{{L}}\p{{N}}\p{{Ps}}¿¡])")
_UNITS_THAT_SHOW_THE_LANGUAGES = 200


def read_tmx(stream: IO[bytes], name: str, languages: Sequence[str]) -> Iterator[Sequence[str]]:
    skipped, pairs = 0, 0
    codes: set[str] = set()
    scripts: dict[str, dict[str, str]] = {language: {} for language in languages}
    for segments in _units(stream, name):
        codes.update(segments)
        chosen = [_code_for(language, segments, scripts[language], name) for language in languages]
        if (
            None in chosen
            or chosen[0] == chosen[1]
            or not all(pair := [segments[str(code)] for code in chosen])
        ):
            skipped += 1
            continue
        if max(map(len, pair)) > MAX_LINE_BYTES:
            raise KinmtError(f"{name}: a segment is over {MAX_LINE_BYTES:,} characters long. Remove it.")
        pairs += 1
        yield pair
    if not pairs:
        raise KinmtError(
            f"{name} has no unit in both {' and '.join(languages)}. "
            f"Set `languages` to two of: {', '.join(sorted(codes)[:20]) or 'none'}."
        )
    if skipped:
        log.info("%s units of %s lack one of the languages", f"{skipped:,}", name)


def tmx_languages(stream: IO[bytes], name: str) -> list[Tag]:
    units = islice(_units(stream, name), _UNITS_THAT_SHOW_THE_LANGUAGES)
    return list(dict.fromkeys(parse_tag(code) for segments in units for code in segments))


def _units(stream: IO[bytes], name: str) -> Iterator[dict[str, str]]:
    """Each unit's text by its language's code."""
    body = Element("body")
    try:
        for event, element in iterparse(stream, ("start", "end")):
            if event == "start" and _tag(element) == "body":
                body = element
            elif event == "end" and _tag(element) == "tu":
                yield {
                    variant.get(_XML_LANGUAGE, variant.get("lang", "")).lower().replace("_", "-"): words_of(
                        segment
                    )
                    for variant in element
                    for segment in variant
                    if _tag(segment) == "seg"
                }
                body.clear()
    except KinmtError:
        raise
    except (LookupError, ValueError) as error:
        raise KinmtError(f"{name} cannot be read as TMX: {error}. Export it again, as UTF-8.") from None
    except (ParseError, RecursionError) as error:
        raise KinmtError(f"{name} is not valid TMX: {error}. Export it again.") from None


def _code_for(language: str, segments: dict[str, str], scripts: dict[str, str], name: str) -> str | None:
    """`de` also takes `de-DE`. `scripts` has a code for each script that it has taken so far."""
    wanted = parse_tag(language)
    fits = {code: fit for code in segments if (fit := parse_tag(code).fit(wanted))}
    best = [code for code, fit in fits.items() if fit == max(fits.values())]
    scripts |= {script: code for code in best if (script := parse_tag(code).written_in)}
    if len(scripts) > 1:
        raise KinmtError(
            f"{name} has {language} in two scripts, as {' and '.join(scripts.values())}. "
            "Name one of them in `languages`, or in the file's name."
        )
    return next(iter(best), None)


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def words_of(segment: Element) -> str:
    text = _text(segment)
    if "<" in text or _LONE_CODE in text:
        text = _OMEGAT_TAG.sub(lambda tag: _LONE_CODE * bool(tag[1]), text)
        text = _CODES_BETWEEN_WORDS.sub(" ", text).replace(_LONE_CODE, "")
    return regex.sub(r"[ \t\r\n]+", " ", unicodedata.normalize("NFC", text)).strip()


def _text(element: Element) -> str:
    def inside(child: Element) -> str:
        return (
            _LONE_CODE if _tag(child) in _LONE_CODES else "" if _tag(child) in _PAIRED_CODES else _text(child)
        )

    return (element.text or "") + "".join([inside(child) + (child.tail or "") for child in element])
