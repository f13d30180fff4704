"""SRT and WebVTT. Each cue is translated alone, and keeps its number of lines."""

import html
import re
from collections.abc import Iterator
from functools import partial

from kinmt.documents.inline import Part, Translate, joined, paired, translate_parts
from kinmt.errors import KinmtError

TIMING = r"^[ \t]*(?:\d+:)?\d+:\d+[.,]\d+[ \t]*-->.*"
_CUE = re.compile(rf"({TIMING}\n)((?:(?!(?:\d+\n)?{TIMING})[ \t]*\S.*(?:\n|\Z))+)", re.MULTILINE)
_TAG = re.compile(r"(<(/?)([A-Za-z]*)[^<>\n]*>|\{\\[^{}\n]*\})")
# A line that starts with a dash or a voice is another speaker's.
_LINE_THAT_GOES_ON = re.compile(r"\s*\n(?!(?:<[biu]>)*\s*[-–—]|<v[ .])\s*")
_SPACE_OUTSIDE_TAGS = re.compile(r"<[^<>]*>|( )")


def translate_subtitles(text: str, translate: Translate, is_vtt: bool) -> str:
    if not (text.startswith("WEBVTT") or re.search(TIMING, text, re.MULTILINE)):
        raise KinmtError("it has no line of times, such as 00:00:01,000 --> 00:00:02,000.")
    cues = [found[2].rstrip("\n") for found in _CUE.finditer(text)]
    segments = [paired(list(_parts(_LINE_THAT_GOES_ON.sub(" ", cue), is_vtt))) for cue in cues]
    translations = iter(translate_parts(segments, translate))

    def written(found: re.Match[str]) -> str:
        cue, parts = found[2].rstrip("\n"), next(translations)
        return found[1] + _wrapped(parts, cue.count("\n"), is_vtt) + found[2][len(cue) :]

    return _CUE.sub(written, text)


def _parts(cue: str, is_vtt: bool) -> Iterator[tuple[str, str, str] | str]:
    pieces = _TAG.split(cue)
    for text, tag, slash, name in zip(pieces[::4], *(pieces[n::4] + [""] for n in (1, 2, 3)), strict=True):
        yield html.unescape(text) if is_vtt else text
        if tag:
            yield "closing" if slash else "opening" if name else "whole", name, tag


def _wrapped(parts: list[Part], breaks: int, is_vtt: bool) -> str:
    text = joined(parts, partial(html.escape, quote=False) if is_vtt else str).replace("-->", "->").strip()
    spaces = [found.start() for found in _SPACE_OUTSIDE_TAGS.finditer(text) if found[1]]
    for line in range(1, breaks + 1) if spaces and "\n" not in text else ():
        at = min(spaces, key=lambda place: abs(place - len(text) * line / (breaks + 1)))
        text = f"{text[:at]}\n{text[at + 1 :]}"
    return re.sub(r"\n\s*\n", "\n", text)
