"""The `kinmt` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import argparse
import json
import logging
import os
import signal
import sys
from pathlib import Path

from kinmt.errors import KinmtError

_PACKAGE = Path(__file__).parent
_COMPRESSED = (".gz", ".bz2", ".xz", ".txt")


def _pipeline() -> Path:
    """The folder with the Snakefile: the checkout if this code runs from one, or else the installed copy."""
    installed = _PACKAGE / "pipeline"
    return installed if installed.is_dir() else _PACKAGE.parents[1]


def _find_recipe(name: str) -> Path:
    from kinmt.recipe.validation import choices

    if Path(name).is_file():
        return Path(name)
    shipped = {path.stem: path for path in sorted(_pipeline().glob("resources/recipes/*.yaml"))}
    shipped["demo"] = _pipeline() / "config.yaml"
    if name not in shipped:
        raise KinmtError(f"{name} is neither a file nor a shipped recipe. {choices(name, shipped)}")
    return shipped[name]


def _run(options: argparse.Namespace) -> None:
    from kinmt.recipe.load import read_yaml

    recipe = _find_recipe(options.recipe)
    # Snakemake reads the file first, and would not name the faulty line.
    read_yaml(recipe)
    files = ["--configfile", str(recipe.absolute()), "--snakefile", str(_pipeline() / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *files, *options.snakemake_options])


def _translate(options: argparse.Namespace) -> None:
    from kinmt.corpus.lines import decode_lines
    from kinmt.decoding.settings import SearchSettings
    from kinmt.decoding.translator import BLOCK_LINES, Translator

    settings = SearchSettings(options.beam, options.length_penalty, options.temperature)
    translations = Translator(options.model).stream(
        decode_lines(sys.stdin.buffer, "standard input"),
        (options.source, options.target),
        settings,
        options.seed,
        # Someone who types wants an answer to each line.
        1 if sys.stdin.isatty() else BLOCK_LINES,
    )
    for line in translations:
        sys.stdout.buffer.write(f"{line}\n".encode())
        sys.stdout.buffer.flush()


def _score(options: argparse.Namespace) -> None:
    from kinmt.evaluation.metrics import score_files

    endings = [suffix[1:] for suffix in options.reference.suffixes if suffix not in _COMPRESSED]
    scores = score_files(options.hypotheses, options.reference, options.language or (endings or ["en"])[-1])
    print(
        json.dumps(scores) if options.json else "\n".join(f"{key}\t{value}" for key, value in scores.items())
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kinmt", description="Translation for a language with little text, learned from its kin."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run a recipe, from its corpora to its table of scores")
    run.add_argument(
        "recipe", metavar="RECIPE", help="a YAML file, or the name of a shipped recipe, such as demo"
    )
    run.add_argument(
        "snakemake_options",
        nargs=argparse.REMAINDER,
        metavar="...",
        help="Snakemake's options and targets, such as -n, --cores 4 or --config data=FOLDER",
    )
    run.set_defaults(command=_run)

    translate = commands.add_parser("translate", help="translate standard input, one line for each line")
    translate.add_argument("model", metavar="MODEL", type=Path, help="such as results/models/best")
    translate.add_argument("--from", dest="source", required=True, metavar="LANGUAGE")
    translate.add_argument("--to", dest="target", required=True, metavar="LANGUAGE")
    translate.add_argument("--beam", type=int, help="1 is greedy and fastest (default: 5)")
    translate.add_argument("--length-penalty", type=float, default=1.0, help="higher favours longer output")
    translate.add_argument(
        "--temperature", type=float, help="sample at this temperature instead of searching"
    )
    translate.add_argument("--seed", type=int, default=1, help="for sampling")
    translate.set_defaults(command=_translate)

    score = commands.add_parser("score", help="score a translation with the table's metrics")
    score.add_argument("hypotheses", metavar="HYPOTHESES", type=Path)
    score.add_argument("reference", metavar="REFERENCE", type=Path)
    score.add_argument(
        "--language",
        help="whose Moses rules bleu_tokenized uses (default: the reference's ending, as in test.de)",
    )
    score.add_argument("--json", action="store_true", help="print one JSON object")
    score.set_defaults(command=_score)
    return parser


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    logging.basicConfig(format="kinmt: %(message)s")
    try:
        options.command(options)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. This stops a second error at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KinmtError, OSError) as error:
        print(f"kinmt: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
