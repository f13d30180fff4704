"""`kinmt translate`"""

import sys
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator
from queue import Empty, Queue

from kinmt.corpus.lines import decode_lines
from kinmt.corpus.rows import in_blocks
from kinmt.corpus.spreadsheets import quoted, unquoted
from kinmt.decoding.settings import SearchSettings
from kinmt.decoding.translator import BLOCK_LINES, Translator
from kinmt.errors import KinmtError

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


def main(options: Namespace) -> None:
    settings, languages = (
        SearchSettings(options.beam, options.length_penalty, options.temperature),
        (options.source, options.target),
    )
    if options.n_best is not None and settings.temperature:
        raise KinmtError("An n-best list comes from beam search, so give --n-best or --temperature.")
    translator = Translator(options.models)
    translator.check([], languages)
    # Not `sys.stdin.buffer`: Python aborts at exit if a thread is still waiting on that.
    lines = decode_lines(open(0, "rb", closefd=False), "standard input")  # noqa: SIM115
    # Samples depend on their blocks, which must then not depend on timing.
    fixed = sys.stdin.seekable() or (settings.temperature and not sys.stdin.isatty())
    first = 1
    for index, block in enumerate(in_blocks(lines, BLOCK_LINES) if fixed else _as_they_come(lines)):
        output: Iterable[str]
        if options.n_best is None:
            texts = list(map(unquoted, block))
            translations = translator.stream(
                texts, languages, settings, options.seed + index, first_line=first
            )
            # A cell that a spreadsheet has quoted is quoted again.
            output = (
                translation if text == line else quoted(translation)
                for line, text, translation in zip(block, texts, translations, strict=True)
            )
        else:
            lists = translator.n_best(
                map(unquoted, block),
                source=options.source,
                target=options.target,
                n=options.n_best,
                beam=options.beam,
                length_penalty=options.length_penalty,
            )
            output = (
                f"{number}\t{score:.4f}\t{text}"
                for number, found in enumerate(lists, first)
                for text, score in found
            )
        sys.stdout.buffer.write("".join(f"{line}\n" for line in output).encode())
        sys.stdout.buffer.flush()
        first += len(block)
