"""`kinmt score`"""

import json
from argparse import Namespace

from kinmt.evaluation.metrics import score_files

_NO_LANGUAGES = (".gz", ".bz2", ".xz", ".txt")


def main(options: Namespace) -> None:
    endings = [suffix[1:] for suffix in options.references[0].suffixes if suffix not in _NO_LANGUAGES]
    scores = score_files(
        options.hypotheses, options.references, options.language or (endings or ["en"])[-1], options.beer
    )
    print(
        json.dumps(scores) if options.json else "\n".join(f"{key}\t{value}" for key, value in scores.items())
    )
