"""Writing a model as CTranslate2 models, one for each target language."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kinmt.decoding.compiled import target_folder
from kinmt.decoding.conversion import converted
from kinmt.errors import KinmtError
from kinmt.files import atomic
from kinmt.model.config import CARD_FILE, require_languages
from kinmt.model.stored import read_model
from kinmt.text.subwords import copy_subwords


def export(folder: Path, out: Path, targets: Sequence[str] = (), int8: bool = False) -> None:
    model = read_model(folder)
    languages = model.config.languages
    require_languages(targets, languages)
    if out.exists():
        raise KinmtError(f"{out} exists already. Remove it, or choose another --output.")
    with atomic(out) as partial:
        for language in dict.fromkeys(targets or languages):
            target_folder(partial, language).mkdir(parents=True)
            for name, content in converted(model, language, int8).items():
                (target_folder(partial, language) / name).write_bytes(content)
        replace(model.config, export="ctranslate2").save(partial)
        copy_subwords(folder, partial)
        if (folder / CARD_FILE).exists():
            shutil.copyfile(folder / CARD_FILE, partial / CARD_FILE)
