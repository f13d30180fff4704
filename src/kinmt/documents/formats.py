"""A file's format, by its ending or its start, and its translation."""

import codecs
import re
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import PurePath
from typing import IO

from kinmt.corpus import catalogues
from kinmt.corpus.lines import decode_lines
from kinmt.documents.html import translate_html
from kinmt.documents.inline import Translate, translate_texts
from kinmt.documents.subtitles import TIMING, translate_subtitles
from kinmt.errors import KinmtError, naming, needing_extra

MAX_DOCUMENT_BYTES = 200_000_000
ENDINGS = catalogues.ENDINGS | {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **{f".{name}": name for name in ("srt", "vtt", "docx")},
    ".txt": "text",
}
# As text, these would lose their structure. Any other ending, such as `.de`, is text.
_OTHER_DOCUMENTS = (
    ".pdf",
    ".doc",
    ".odt",
    ".rtf",
    ".xlsx",
    ".pptx",
    ".epub",
    ".json",
    ".xml",
    ".tmx",
    ".tex",
)
_SIGNS = {
    "html": r"\A\s*(?:<\?xml[^>]*>\s*)?<(?i:!doctype html|html[\s>])",
    "xliff": r"\A\s*(?:<\?xml[^>]*>\s*)?<xliff",
    "vtt": r"\AWEBVTT\b",
    "srt": TIMING,
    "po": r'^msgid ".*"\n(?:".*"\n)*msg(?:str|id_plural) "',
    "markdown": r"^```\w*$|\A#{1,2} \S.*\n\n(?s:.*)^#{2,3} \S|^\|? *:?-{3,}:? *\|",
}


def format_of(name: str) -> str:
    if (ending := PurePath(name).suffix.lower()) in _OTHER_DOCUMENTS:
        raise KinmtError(
            f"{name}: kinmt translates {', '.join(ENDINGS)} and plain text. Save it as one of them."
        )
    return ENDINGS.get(ending, "text")


def format_shown_by(lines: list[str]) -> str | None:
    text = "\n".join(lines[:200])[:50_000]
    return next((name for name, sign in _SIGNS.items() if re.search(sign, text, re.MULTILINE)), None)


def read_document(stream: IO[bytes], name: str) -> bytes:
    if len(content := stream.read(MAX_DOCUMENT_BYTES + 1)) > MAX_DOCUMENT_BYTES:
        raise KinmtError(f"{name} is over {MAX_DOCUMENT_BYTES // 10**6} MB. Divide it.")
    return content


def translate_document(
    content: bytes, name: str, kind: str, translate: Translate, languages: tuple[str, str]
) -> bytes:
    if kind not in ("po", "xliff", "docx"):
        lines = "\n".join(decode_lines(BytesIO(content), name)) + "\n" * content.endswith(b"\n")
    with naming(name), needing_extra("documents"):
        if kind == "po":
            from kinmt.documents.po import translate_po

            return translate_po(content, translate, languages[1])
        if kind == "xliff":
            from kinmt.documents.xliff import translate_xliff

            return translate_xliff(content, translate, languages)
        if kind == "docx":
            from kinmt.documents.docx import translate_docx

            return translate_docx(content, translate)
        text = _text_format(kind)(lines, translate)
    return _saved_like(text, content, kind)


def _text_format(kind: str) -> Callable[[str, Translate], str]:
    if kind == "markdown":
        from kinmt.documents.markdown import translate_markdown

        return translate_markdown
    if kind in ("srt", "vtt"):
        return partial(translate_subtitles, is_vtt=kind == "vtt")
    return translate_html if kind == "html" else _translate_lines


def _translate_lines(text: str, translate: Translate) -> str:
    return "\n".join(translate_texts(text.split("\n"), translate))


def _saved_like(text: str, original: bytes, kind: str) -> bytes:
    text = text.replace("\n", "\r\n") if b"\r\n" in original else text
    # A page in ASCII may be served in any encoding, unless it names UTF-8.
    if kind == "html" and original.isascii() and b"utf-8" not in original.lower():
        return text.encode("ascii", "xmlcharrefreplace")
    return text.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")
