"""What programs call: lines and files, with a glossary and with a confidence."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from kinmt.corpus.rows import in_blocks
from kinmt.decoding.engine import BLOCK_LINES, Engine, Folder
from kinmt.decoding.settings import SearchSettings
from kinmt.errors import KinmtError
from kinmt.files import atomic

if TYPE_CHECKING:
    from kinmt.assisting.assistant import Assessment, Assistant
    from kinmt.assisting.glossary import Glossary, Pair, Terms


class Translator(Engine):
    """Translates with a model folder, an export, or several models at once; on a GPU if there is one.

    A `glossary` is a file of terms, or a mapping from each to its translation.
    """

    @cached_property
    def assistant(self) -> "Assistant":
        from kinmt.assisting.assistant import Assistant

        return Assistant(self)

    def read_glossary(
        self, terms: "Terms | Glossary | None", languages: tuple[str, str]
    ) -> "Glossary | None":
        """Ready for many calls."""
        if terms is None:
            return None
        from kinmt.assisting.glossary import Glossary, read_terms

        self.forced(languages)
        return (
            terms
            if isinstance(terms, Glossary)
            else self.assistant.glossary(read_terms(terms, languages), languages)
        )

    def translate(
        self,
        lines: Iterable[str],
        *,
        source: str,
        target: str,
        beam: int | None = None,
        length_penalty: float = 1.0,
        temperature: float | None = None,
        seed: int = 1,
        glossary: "Terms | Glossary | None" = None,
    ) -> list[str]:
        """One line for each line. Searches with a beam of 5, or samples if given a `temperature`."""
        settings = SearchSettings(beam, length_penalty, temperature)
        if glossary is None:
            return list(self.stream(lines, (source, target), settings, seed))
        if temperature:
            raise KinmtError("Terms are placed by search, so give a glossary or a temperature.")
        blocks = self._sentences(lines, (source, target), settings, glossary)
        return ["".join([text for _, text in line]) for block in blocks for line in block]

    def assess(
        self,
        lines: Iterable[str],
        *,
        source: str,
        target: str,
        beam: int | None = None,
        length_penalty: float = 1.0,
        glossary: "Terms | Glossary | None" = None,
    ) -> "list[Assessment]":
        """Each line's translation, with a confidence and flags."""
        blocks = self._sentences(lines, (source, target), SearchSettings(beam, length_penalty), glossary)
        return [line for block in blocks for line in self.assistant.assess(block, (source, target))]

    def _sentences(
        self,
        lines: Iterable[str],
        languages: tuple[str, str],
        settings: SearchSettings,
        terms: "Terms | Glossary | None",
    ) -> "Iterator[list[list[Pair]]]":
        self.check(lines, languages)
        glossary = self.read_glossary(terms, languages)
        for block in in_blocks(lines, BLOCK_LINES):
            yield self.assistant.sentences(block, languages, settings, glossary)

    def translate_file(
        self,
        path: Folder,
        output: Folder,
        *,
        source: str,
        target: str,
        format: str | None = None,
        beam: int | None = None,
        length_penalty: float = 1.0,
        glossary: "Terms | Glossary | None" = None,
    ) -> None:
        """A document, in the format of its ending. The output appears whole or not at all."""
        from kinmt.documents.formats import format_of, read_document, translate_document

        path, output, languages = Path(path), Path(output), (source, target)
        self.check([], languages)
        refuse_overwriting(path, output)
        options: Mapping = {
            "beam": beam,
            "length_penalty": length_penalty,
            "source": source,
            "target": target,
        }
        glossary = self.read_glossary(glossary, languages)
        kind = format or format_of(path.name)
        with path.open("rb") as stream, atomic(output) as partial:
            partial.write_bytes(
                translate_document(
                    read_document(stream, str(path)),
                    str(path),
                    kind,
                    lambda lines: self.translate(lines, glossary=glossary, **options),
                    languages,
                )
            )


def refuse_overwriting(path: Path, output: Path) -> None:
    if output.is_dir() or (output.exists() and output.samefile(path)):
        raise KinmtError(
            f"{output} is {'a folder' if output.is_dir() else 'the input'}. Name another output."
        )
