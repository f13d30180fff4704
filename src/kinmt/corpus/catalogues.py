"""PO and XLIFF files, whose translations someone may have reviewed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kinmt.corpus.elements import Element, name_of, parse_xml
from kinmt.corpus.tags import parse_tag
from kinmt.corpus.tmx import words_of
from kinmt.errors import KinmtError, needing_extra

ENDINGS = {".po": "po", ".pot": "po", ".xlf": "xliff", ".xliff": "xliff"}
# In XLIFF 2, the states have no word for it.
NEEDS_REVIEW = (
    {"state": "needs-review-translation"},
    {"state": "translated", "subState": "kinmt:needs-review"},
)


class Segment(NamedTuple):
    """Of XLIFF."""

    source: Element
    target: Element  # or None
    is_version_2: bool

    @property
    def is_reviewed(self) -> bool:
        if self.target is None:
            return False
        if self.is_version_2:
            own = self.source.getparent()
            is_ours = all(own.get(key) == value for key, value in NEEDS_REVIEW[1].items())
            return own.get("state") != "initial" and not is_ours
        is_open = self.target.get("state", "").startswith(("needs-", "new"))
        return self.source.getparent().get("approved") == "yes" or not is_open


def parse_po(content: bytes) -> Any:
    if b"msgid" not in content:
        raise KinmtError("it has no msgid, so it is empty or no PO file in UTF-8. Export it again.")
    with needing_extra("documents"):
        from translate.storage import pypo
    try:
        # It takes the first line's end for all, and would lose the entries after another.
        return pypo.pofile.parsestring(content.replace(b"\r\n", b"\n"))
    except (ValueError, LookupError) as error:
        raise KinmtError(f"it is not a valid PO file: {error}. Check it with msgfmt.") from None


def xliff_segments(tree: Any) -> Iterator[Segment]:
    if name_of(tree.getroot()) != "xliff":
        raise KinmtError("it is not XLIFF, since it does not start with <xliff>.")
    for unit in tree.iter("{*}trans-unit", "{*}segment"):
        asked = (one.get("translate") for one in (unit, *unit.iterancestors()))
        own = {name_of(child): child for child in unit}
        if "source" in own and next(filter(None, asked), "yes") == "yes":
            yield Segment(own.get("seg-source", own["source"]), own.get("target"), name_of(unit) == "segment")


def xliff_languages(tree: Any) -> tuple[str | None, str | None]:
    root = tree.getroot()
    file = next(root.iter("{*}file"), root)
    return root.get("srcLang", file.get("source-language")), root.get("trgLang", file.get("target-language"))


def require_language(named: str | None, wanted: str) -> None:
    if named and parse_tag(named.partition("@")[0]).language != parse_tag(wanted).language:
        raise KinmtError(
            f"it says that a side is in {named}, not in {wanted}. Correct that, or the languages."
        )


def catalogue_languages(content: bytes, kind: str) -> tuple[str | None, str | None]:
    """Source and target. A PO file names only its target."""
    if kind == "po":
        return None, parse_po(content).parseheader().get("Language") or None
    return xliff_languages(parse_xml(content))


def reviewed_pairs(content: bytes, kind: str, languages: Sequence[str]) -> list[Sequence[str]]:
    """In the order of `languages`, which is source and target unless the file says otherwise."""
    source, target = catalogue_languages(content, kind)
    step = -1 if target and parse_tag(target).language == parse_tag(languages[0]).language else 1
    for named, wanted in zip((source, target), languages[::step], strict=True):
        require_language(named, wanted)
    if kind == "po":
        units = (unit for unit in parse_po(content).units if unit.istranslated() and unit.istranslatable())
        pairs = [(str(unit.source), str(unit.target)) for unit in units]
    else:
        segments = (one for one in xliff_segments(parse_xml(content)) if one.is_reviewed)
        pairs = [(words_of(one.source), words_of(one.target)) for one in segments]
    return [[" ".join(side.split()) for side in pair[::step]] for pair in pairs if all(pair)]
