"""The `kinmt` command. Only the subcommand that runs is imported, so that `--help` answers at once."""

import argparse
import logging
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from kinmt import __version__
from kinmt.errors import KinmtError

_RECIPE_HELP = "a YAML file, or the name of a shipped recipe, such as demo"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kinmt", description="Translation for a language with little text, learned from its kin."
    )
    parser.add_argument("--version", action="version", version=f"kinmt {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND", dest="command")

    init = commands.add_parser("init", help="write a recipe for a folder of text")
    init.add_argument(
        "folder", metavar="FOLDER", type=Path, help="with files such as train.xx-yy.xx and mono.xx.gz"
    )
    init.add_argument("--hours", type=float, default=2.0, help="how long the run may take here (default: 2)")
    init.add_argument("--language", help="the new language, if several have no parallel text")
    init.add_argument("--partner", help="what to translate it from and into (default: as in its test set)")
    init.add_argument("--kin", help="its close relative (default: the one whose words are most like its own)")
    init.add_argument(
        "--from", dest="pretrained", metavar="MODEL", help="start from hf:NAME, or a folder of such a model"
    )
    init.add_argument(
        "--like",
        action="append",
        default=[],
        metavar="NEW=KNOWN",
        help="for a language that the model lacks, the one to start from",
    )
    init.add_argument("--output", type=Path, default=Path("recipe.yaml"), help="default: recipe.yaml")

    plan = commands.add_parser("plan", help="check a recipe's files, and estimate its time, memory and disk")
    run = commands.add_parser("run", help="run a recipe, from its corpora to its models and report")
    clean = commands.add_parser("clean", help="remove the intermediate files that a recipe no longer needs")
    update = commands.add_parser("update", help="teach the model the pairs that have joined its folder")
    for command in (plan, run, update, clean):
        command.add_argument(
            "recipe",
            metavar="RECIPE",
            nargs="?",
            default="recipe.yaml",
            help=f"{_RECIPE_HELP} (default: recipe.yaml)",
        )
    for command in (plan, update, clean):
        command.add_argument(
            "--config", nargs="+", default=[], metavar="KEY=VALUE", help="results, data, mirror or budget"
        )
    run.add_argument(
        "snakemake_options",
        nargs=argparse.REMAINDER,
        metavar="...",
        help="Snakemake's options and targets, such as -n, --cores 4 or --config data=FOLDER",
    )
    clean.add_argument("--yes", action="store_true", help="do not ask first")

    translate = commands.add_parser("translate", help="translate lines of text, or a document")
    serve = commands.add_parser("serve", help="serve a page for translating, and LibreTranslate's API")
    for command in (translate, serve):
        command.add_argument(
            "models",
            metavar="MODEL",
            nargs="+",
            type=Path,
            help="such as results/models/best; several make an ensemble",
        )
        command.add_argument("--glossary", type=Path, metavar="FILE", help="a table of terms to use")
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, for this machine alone")
    serve.add_argument("--port", type=int, default=5000, help="default: 5000")
    serve.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that a proxy gives it"
    )
    translate.add_argument("--input", type=Path, metavar="FILE", help="default: standard input")
    translate.add_argument("--output", type=Path, metavar="FILE", help="default: standard output")
    translate.add_argument(
        "--format",
        choices=["text", "html", "markdown", "po", "xliff", "srt", "vtt", "docx"],
        help="default: by the input's ending",
    )
    translate.add_argument(
        "--scores", action="store_true", help="print a confidence and flags before each line"
    )
    translate.add_argument("--from", dest="source", required=True, metavar="LANGUAGE")
    translate.add_argument("--to", dest="target", required=True, metavar="LANGUAGE")
    translate.add_argument("--beam", type=int, help="1 is greedy and fastest (default: 5)")
    translate.add_argument("--length-penalty", type=float, default=1.0, help="higher favours longer output")
    translate.add_argument(
        "--temperature", type=float, help="sample at this temperature instead of searching"
    )
    translate.add_argument("--seed", type=int, default=1, help="for sampling")
    translate.add_argument(
        "--n-best", type=int, metavar="N", help="print up to N rows of line number, score and text"
    )

    score = commands.add_parser("score", help="score a translation with the table's metrics")
    score.add_argument("hypotheses", metavar="HYPOTHESES", type=Path)
    score.add_argument("references", metavar="REFERENCE", nargs="+", type=Path)
    score.add_argument(
        "--language", help="for tokenised BLEU (default: the reference's ending, as in test.de)"
    )
    score.add_argument(
        "--beer", type=Path, metavar="PROGRAM", help="also score with the official BEER program"
    )
    score.add_argument("--json", action="store_true", help="print one JSON object")

    export = commands.add_parser("export", help="write a model in a format for serving")
    export.add_argument("model", metavar="MODEL", type=Path)
    export.add_argument("--format", choices=["ctranslate2"], default="ctranslate2")
    export.add_argument("--int8", action="store_true", help="a quarter of the size")
    export.add_argument(
        "--to",
        dest="targets",
        action="append",
        default=[],
        metavar="LANGUAGE",
        help="only into this language; can be repeated",
    )
    export.add_argument(
        "--output", type=Path, metavar="FOLDER", help="default: such as best-ctranslate2, here"
    )

    schema = commands.add_parser("schema", help="print the JSON Schema of recipes, for editors")
    schema.add_argument("--markdown", action="store_true", help="print the reference of all keys instead")
    return parser


def main(arguments: list[str] | None = None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    # argparse would take an option in the recipe's place for its own.
    if words[:1] == ["run"] and words[1:2] and words[1].startswith("-") and words[1] not in ("-h", "--help"):
        words = ["run", "recipe.yaml", *words[1:]]
    options = _parser().parse_args(words)
    logging.basicConfig(format="kinmt: %(message)s")
    try:
        import_module(f"kinmt.commands.{options.command}").main(options)
    except BrokenPipeError:
        # The reader has seen enough, as with `| head`. This stops a second error at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (KinmtError, OSError) as error:
        print(f"kinmt: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
