"""`kinmt schema`"""

import json
from argparse import Namespace

from kinmt.recipe.reference import json_schema, markdown


def main(options: Namespace) -> None:
    print(markdown() if options.markdown else json.dumps(json_schema(), indent=1, ensure_ascii=False))
