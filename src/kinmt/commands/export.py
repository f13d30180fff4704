"""`kinmt export`"""

from argparse import Namespace
from pathlib import Path

from kinmt.decoding.export import export


def main(options: Namespace) -> None:
    out = options.output or Path(f"{options.model.resolve().name}-{options.format}" + "-int8" * options.int8)
    export(options.model, out, options.targets, options.int8)
    print(f"Wrote {out}. `kinmt translate` and `kinmt.Translator` open it like a model.")
