"""`kinmt run`"""

import os
import sys
from argparse import Namespace
from pathlib import Path

from kinmt import SNAKEFILE
from kinmt.errors import KinmtError
from kinmt.recipe.load import read_yaml
from kinmt.recipe.validation import choices


def find_recipe(name: str) -> Path:
    if Path(name).is_file():
        return Path(name)
    shipped = {path.stem: path for path in sorted(SNAKEFILE.parent.glob("resources/recipes/*.yaml"))}
    shipped["demo"] = SNAKEFILE.parent / "config.yaml"
    if name not in shipped:
        raise KinmtError(f"{name} is neither a file nor a shipped recipe. {choices(name, shipped)}")
    return shipped[name]


def _with_shipped_profiles(options: list[str]) -> list[str]:
    """`--profile slurm` is ours, unless the working directory has a folder of that name."""
    words = [
        word
        for option in options
        for word in (option.split("=", 1) if option.startswith("--profile=") else [option])
    ]
    for index, word in enumerate(words[1:], 1):
        shipped = SNAKEFILE.parent / "workflow" / "profiles" / word.removeprefix("workflow/profiles/")
        if words[index - 1] == "--profile" and not Path(word).exists() and shipped.is_dir():
            words[index] = str(shipped)
    return words


def main(options: Namespace) -> None:
    recipe = find_recipe(options.recipe)
    # Snakemake reads the file first, and would not name the faulty line.
    read_yaml(recipe)
    files = ["--configfile", str(recipe.absolute()), "--snakefile", str(SNAKEFILE)]
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        *files,
        *_with_shipped_profiles(options.snakemake_options),
    ]
    os.execv(sys.executable, command)
