"""XLIFF 1.2 and 2. Segments without a target get one, marked as needing review."""

from collections.abc import Iterator
from copy import deepcopy

from kinmt.corpus.catalogues import NEEDS_REVIEW, require_language, xliff_languages, xliff_segments
from kinmt.corpus.elements import Element, name_of, parse_xml, serialized, shell_of
from kinmt.documents.inline import Markup, Part, Translate, translate_parts

# These hold text of the sentence. Other inline elements hold the original's markup.
_AROUND_TEXT = ("g", "pc", "mrk")


def translate_xliff(content: bytes, translate: Translate, languages: tuple[str, str]) -> bytes:
    tree = parse_xml(content)
    segments = [
        segment
        for segment in xliff_segments(tree)
        if segment.target is None or not (len(segment.target) or (segment.target.text or "").strip())
    ]
    for named, wanted in zip(xliff_languages(tree), languages, strict=True):
        require_language(named, wanted)
    root = tree.getroot()
    key = "trgLang" if root.get("srcLang") else "target-language"
    for holder in [root] if key == "trgLang" else root.iter("{*}file"):
        holder.set(key, holder.get(key) or languages[1])
    translations = translate_parts([list(_parts(segment.source)) for segment in segments], translate)
    for (source, target, is_version_2), parts in zip(segments, translations, strict=True):
        if target is None:
            target = source.makeelement(source.tag.removesuffix(name_of(source)) + "target")
            tail, source.tail = source.tail, source.getparent().text
            source.addnext(target)
            target.tail = tail
        _fill(target, parts)
        (source.getparent() if is_version_2 else target).attrib.update(NEEDS_REVIEW[is_version_2])
        source.getparent().attrib.pop("approved", None)
    return serialized(tree)


def _parts(element: Element) -> Iterator[Part]:
    yield element.text or ""
    for child in element:
        stays = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name_of(child) in _AROUND_TEXT and not stays:
            yield from (Markup("opening", child), *_parts(child), Markup("closing", child))
        else:
            yield Markup("whole", child)
        yield child.tail or ""


def _fill(element: Element, parts: list[Part]) -> None:
    element.text = None
    for part in parts:
        if isinstance(part, str) and len(element):
            element[-1].tail = part
        elif isinstance(part, str):
            element.text = part
        elif part.kind == "closing":
            element = element.getparent()
        else:
            child = shell_of(part.content) if part.kind == "opening" else deepcopy(part.content)
            child.tail = None
            element.append(child)
            element = child if part.kind == "opening" else element
