"""`python -m benchmarks.using MODEL SOURCE TARGET TEST_SOURCE TEST_TARGET`: the figures of docs/using.md."""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections import Counter
from itertools import cycle
from pathlib import Path
from random import Random
from string import ascii_lowercase

import numpy as np
import regex
from sacrebleu import corpus_chrf, sentence_chrf

from kinmt import Translator
from kinmt.corpus.lines import read_lines

LINES, CLIENTS = 500, 32
parser = argparse.ArgumentParser(description=__doc__)
for name in ("model", "source", "target"):
    parser.add_argument(name)
parser.add_argument("test", nargs=2, type=Path)
parser.add_argument("--pairs", nargs=2, type=Path, help="parallel text that shows which words are terms")
parser.add_argument("--foreign", nargs="+", type=Path, default=[], help="text in other languages")
parser.add_argument("--serve", type=float, help="seconds of load on the server, in the place of all else")
options = parser.parse_args()
translator, way = Translator(options.model), {"source": options.source, "target": options.target}
sources, references = (list(read_lines(path))[:LINES] for path in options.test)


def words(line: str) -> set[str]:
    return set(regex.findall(r"\p{L}{4,}", line))


def confidence() -> None:
    found = translator.assess(sources, **way)
    quality = [sentence_chrf(one.text, [line]).score for one, line in zip(found, references, strict=True)]
    print(f"Correlation with chrF: {np.corrcoef([one.confidence for one in found], quality)[0, 1]:.2f}")
    random = Random(0)
    junk = ["".join(random.choices(ascii_lowercase + " " * 6, k=random.randint(15, 60))) for _ in range(50)]
    texts = {"nonsense": junk, options.target: references[:50]}
    print(f"Flagged, {options.source}: {np.mean(['wrong_language' in one.flags for one in found]):.1%}")
    for name, lines in (texts | {path.name: list(read_lines(path))[:50] for path in options.foreign}).items():
        flagged = ["wrong_language" in one.flags for one in translator.assess(lines, beam=1, **way)]
        print(f"Flagged, {name}: {np.mean(flagged):.0%}")


def glossary() -> None:
    """Each line's term is its rarest word that has a partner in the reference, by Dice's coefficient."""
    wanted, ours, theirs, both = set().union(*map(words, sources)), Counter(), Counter(), Counter()
    for source, target in zip(*map(read_lines, options.pairs), strict=True):
        own, other = words(source) & wanted, words(target)
        ours.update(own)
        theirs.update(other)
        both.update((a, b) for a in own for b in other)
    rows = []
    for source, reference in zip(sources, references, strict=True):
        pairs = [(a, b) for a in words(source) for b in words(reference) if both[a, b] > 1]
        ranked = [(ours[a], -2 * both[a, b] / (ours[a] + theirs[b]), a, b) for a, b in pairs]
        if terms := [entry for entry in ranked if -entry[1] > 0.35]:
            rows.append((source, reference, *min(terms)[2:]))
    plain = translator.translate([row[0] for row in rows], **way)
    guided = [translator.translate([source], glossary={a: b}, **way)[0] for source, _, a, b in rows]
    for name, lines in (("Without", plain), ("With", guided)):
        used = np.mean([row[3].lower() in words(line.lower()) for row, line in zip(rows, lines, strict=True)])
        score = corpus_chrf(lines, [[row[1] for row in rows]]).score
        print(f"{name} a glossary, {len(rows)} lines: the exact term in {used:.1%}, chrF {score:.1f}")


async def load(port: int, seconds: float) -> list[bool]:
    lines, answers, end = cycle(sources), [], time.monotonic() + seconds

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while time.monotonic() < end:
            body = json.dumps({"q": next(lines)} | way)
            head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            writer.write(f"POST /translate HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            size = regex.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            answers.append("translatedText" in json.loads(await reader.readexactly(int(size))))

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return answers


def server() -> None:
    translator.translate(sources, **way)
    start = time.monotonic()
    batched = len(translator.translate(sources * 6, **way)) / (time.monotonic() - start)
    command = [sys.executable, "-m", "kinmt", "serve", options.model, "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            answers = asyncio.run(load(int(process.stdout.readline().split(":")[-1][:-2]), options.serve))
        finally:
            process.terminate()
    pace = len(answers) / options.serve
    print(f"{answers.count(False)} of {len(answers):,} requests lost")
    print(f"{pace:.0f} lines a second, which is {pace / batched:.0%} of the batched {batched:.0f}")


for part in [server] if options.serve else [confidence, *[glossary] * bool(options.pairs)]:
    part()
