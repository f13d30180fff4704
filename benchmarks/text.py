"""How well text survives the pipeline and a model. docs/text.md gives the figures.

python -m benchmarks.text round-trip FOLDER
python -m benchmarks.text sentences TRAINING_FILE TEST_FILE [TRAINING_FILE TEST_FILE ...]
python -m benchmarks.text model MODEL SOURCE_FILE REFERENCE_FILE SOURCE TARGET
"""

import sys
import tempfile
from itertools import accumulate
from pathlib import Path
from random import Random

import regex
from sacrebleu.metrics import CHRF

from kinmt import Translator
from kinmt.corpus.clean import normalize
from kinmt.corpus.lines import read_lines
from kinmt.corpus.rows import Rows, Shard, in_blocks, write_rows
from kinmt.decoding.layout import Layout
from kinmt.text import reversible
from kinmt.text.conventions import learn_conventions
from kinmt.text.sentence_ends import STOPS
from kinmt.text.settings import TokenizerSettings
from kinmt.text.tokenizer import tokenize

PLACEHOLDERS = ["%s", "%d", "%1$s", "%(name)s", "%.2f", "{count}", "{0}", "{{user}}", "$HOME", "${path}"]
PLACEHOLDERS += ["{n, number}", "https://example.org/a_b?c=1", "ana@example.org", "Пушкин"]
ENDS_WITH_A_STOP = regex.compile(rf"[{STOPS}][\p{{Pe}}\p{{Pi}}\p{{Pf}}\"']*$")


def round_trip(folder: str) -> None:
    files = [
        path for path in sorted(Path(folder).rglob("*.gz")) if regex.match(r"(dev|test|tico19)\.", path.name)
    ]
    lines = [line for path in files for line in read_lines(path)]
    exact = sum(reversible.detokenize(reversible.tokenize(line)) == line for line in lines)
    print(f"{exact:,} of {len(lines):,} lines in {len(files)} files come back exactly")


def layout_learned_from(path: str) -> Layout:
    with tempfile.TemporaryDirectory() as raw, tempfile.TemporaryDirectory() as tokenized:
        write_rows(Path(raw), ["x"], ([normalize(line)] for line in read_lines(Path(path)) if line.strip()))
        tokenize(Path(tokenized), Path(raw), TokenizerSettings("reversible"), Shard())
        return Layout(learn_conventions([Rows(Path(tokenized))], ["x"])["x"])


def sentences(*files: str) -> None:
    """Paragraphs are five test lines that end in a stop. Each line counts as one sentence."""
    print("| Test file | Ends found | Lines cut |\n|---|---|---|")
    for training, test in zip(files[::2], files[1::2], strict=True):
        layout = layout_learned_from(training)
        lines = [line for line in map(normalize, read_lines(Path(test))) if line]
        cut = sum(sum(map(bool, layout.split(line)[0])) > 1 for line in lines)
        found = ends = 0
        for paragraph in in_blocks(filter(ENDS_WITH_A_STOP.search, lines), 5):
            parts = [part for pair in zip(*layout.split(" ".join(paragraph)), strict=True) for part in pair]
            wanted = {end - 1 for end in accumulate(len(line) + 1 for line in paragraph[:-1])}
            found += len(wanted & set(accumulate(map(len, parts))))
            ends += len(wanted)
        print(
            f"| {Path(test).name} | {found / ends:.1%} of {ends:,} "
            f"| {cut / len(lines):.1%} of {len(lines):,} |"
        )


def random_number(random: Random) -> str:
    value = random.randrange(10 ** random.randint(1, 7))
    return random.choice([str(value), f"{value:,}", f"{value / 100:.2f}", f"{value % 24}:{value % 60:02}"])


def model(folder: str, source_file: str, reference_file: str, source: str, target: str) -> None:
    translator, random = Translator(folder), Random(1)
    lines, references = (list(read_lines(Path(name))) for name in (source_file, reference_file))

    def translate(text: list[str]) -> list[str]:
        return translator.translate(text, source=source, target=target)

    plain = [
        line.split() for line in lines if regex.fullmatch(r"[\p{L} ,.?!']+", line) and line.count(" ") > 3
    ]
    items = [random_number(random) if index % 2 else random.choice(PLACEHOLDERS) for index in range(200)]
    with_items, with_tags = [], []
    for item, words in zip(items, random.sample(plain, len(items)), strict=True):
        at = random.randrange(1, len(words) - 1)
        with_items.append(" ".join([*words[:at], item, *words[at:]]))
        with_tags.append(
            " ".join([*words[:at], f"<b><i>{words[at]}</i> {words[at + 1]}</b>", *words[at + 2 :]])
        )
    kept = sum(
        len(regex.findall(rf"(?<![\w]|\d[.,:]){regex.escape(item)}(?![.,:]?\d)", output)) == 1
        for item, output in zip(items, translate(with_items), strict=True)
    )
    nested = sum(
        regex.findall("</?[bi]>", line) == ["<b>", "<i>", "</i>", "</b>"] for line in translate(with_tags)
    )
    print(f"{kept} of {len(items)} numbers and placeholders come out exactly once")
    print(f"{nested} of {len(items)} nested pairs of tags come out nested")

    def uncased_chrf(text: list[str]) -> float:
        return CHRF(lowercase=True).corpus_score(translate(text), [references]).score

    usual = uncased_chrf(lines)
    print(f"uncased chrF: {usual:.1f}")
    for name, change in (
        ("capitals", str.upper),
        ("titles", lambda line: regex.sub(r"\b(?<!')\w", lambda c: c[0].upper(), line)),
    ):
        score = uncased_chrf(list(map(change, lines)))
        print(f"in {name}: {score:.1f}, or {score / usual:.0%} of it")


if __name__ == "__main__":
    {"round-trip": round_trip, "sentences": sentences, "model": model}[sys.argv[1]](*sys.argv[2:])
