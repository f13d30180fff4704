"""`kinmt translate`"""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import Empty, Queue
from typing import IO, Any

from kinmt.corpus.lines import decode_lines
from kinmt.corpus.rows import in_blocks
from kinmt.corpus.spreadsheets import quoted, unquoted
from kinmt.decoding.engine import BLOCK_LINES
from kinmt.decoding.settings import SearchSettings
from kinmt.documents.formats import format_of, format_shown_by, read_document, translate_document
from kinmt.errors import KinmtError
from kinmt.files import atomic
from kinmt.translator import Translator, refuse_overwriting

_PATIENCE_SECONDS = 0.02


def _as_they_come(lines: Iterator[str]) -> Iterator[list[str]]:
    """Full blocks while input flows. When it pauses, whoever sent it is waiting for an answer."""
    queue: Queue[str | Exception | None] = Queue(2 * BLOCK_LINES)

    def read() -> None:
        try:
            for line in lines:
                queue.put(line)
            queue.put(None)
        except (KinmtError, OSError) as error:
            queue.put(error)

    threading.Thread(target=read, daemon=True).start()
    block: list[str] = []
    while True:
        try:
            item = queue.get(timeout=_PATIENCE_SECONDS if block else None)
        except Empty:
            yield block
            block = []
            continue
        if not isinstance(item, str):
            yield block
            if item:
                raise item
            return
        block.append(item)
        if len(block) == BLOCK_LINES:
            yield block
            block = []


def _standard_input() -> IO[bytes]:
    """Not `sys.stdin.buffer`: Python aborts at exit if a thread is still waiting on that."""
    return open(0, "rb", closefd=False)


def main(options: Namespace) -> None:
    languages = (options.source, options.target)
    _refuse_conflicts(options)
    translator = Translator(options.models)
    translator.check([], languages)
    glossary = translator.read_glossary(options.glossary, languages)
    search = {"beam": options.beam, "length_penalty": options.length_penalty}
    search |= {"source": options.source, "target": options.target}
    with ExitStack() as files:
        source = files.enter_context(options.input.open("rb")) if options.input else _standard_input()
        name, output = str(options.input or "standard input"), sys.stdout.buffer
        if options.output:
            refuse_overwriting(options.input or Path("/dev/stdin"), options.output)
            output = files.enter_context(files.enter_context(atomic(options.output)).open("wb"))
        if options.format in (None, "text"):
            for block in _translated_lines(translator, source, name, options, search, glossary):
                output.write("".join(f"{line}\n" for line in block).encode())
                output.flush()
        else:
            translate = partial(translator.translate, glossary=glossary, **search)
            output.write(
                translate_document(read_document(source, name), name, options.format, translate, languages)
            )


def _refuse_conflicts(options: Namespace) -> None:
    SearchSettings(options.beam, options.length_penalty, options.temperature)
    if options.input and not options.format and (kind := format_of(options.input.name)) != "text":
        options.format = kind
    given = {
        "--n-best": options.n_best is not None,
        "--temperature": options.temperature,
        "--glossary": options.glossary,
        "--scores": options.scores,
        "a document": options.format not in (None, "text"),
    }
    if given["--n-best"] and given["--temperature"]:
        raise KinmtError("An n-best list comes from beam search, so give --n-best or --temperature.")
    names = list(filter(given.get, given))
    if names[1:] and names not in (["--glossary", "--scores"], ["--glossary", "a document"]):
        raise KinmtError(f"{names[-2]} does not go with {names[-1]}. Leave it out.")


def _translated_lines(
    translator: Translator,
    source: IO[bytes],
    name: str,
    options: Namespace,
    search: dict[str, Any],
    glossary: Any,
) -> Iterator[Iterable[str]]:
    lines, first = decode_lines(source, name), 1
    settings = SearchSettings(options.beam, options.length_penalty, options.temperature)
    # Samples depend on their blocks, which must then not depend on timing.
    fixed = source.seekable() or (settings.temperature and not source.isatty())
    for index, block in enumerate(in_blocks(lines, BLOCK_LINES) if fixed else _as_they_come(lines)):
        if not (index or options.format) and (kind := format_shown_by(block)):
            raise KinmtError(
                f"{name} looks like a document, which lines would corrupt. Give --format {kind}, or "
                "--format text to translate it line by line."
            )
        texts = list(map(unquoted, block))
        if options.n_best is not None:
            lists = enumerate(translator.n_best(texts, n=options.n_best, **search), first)
            yield (f"{number}\t{score:.4f}\t{text}" for number, found in lists for text, score in found)
        elif options.scores:
            found = translator.assess(texts, glossary=glossary, **search)
            yield (f"{one.confidence:.2f}\t{','.join(one.flags) or '-'}\t{one.text}" for one in found)
        else:
            translations = (
                translator.translate(texts, glossary=glossary, **search)
                if glossary
                else translator.stream(
                    texts, (options.source, options.target), settings, options.seed + index, first_line=first
                )
            )
            # A cell that a spreadsheet has quoted is quoted again.
            yield (
                translation if text == line else quoted(translation)
                for line, text, translation in zip(block, texts, translations, strict=True)
            )
        first += len(block)
