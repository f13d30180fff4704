"""Artefacts under the names that users know. They are copies, so they outlive the `work` folder."""

import shutil
from pathlib import Path

from kinmt.files import visible_files


def publish_folder(out: Path, folder: Path) -> None:
    for file in filter(Path.is_file, visible_files(folder)):
        shutil.copyfile(file, out / file.name)


def publish_translations(out: Path, translations: dict[str, Path]) -> None:
    for test_set, folder in translations.items():
        for file in visible_files(folder):
            shutil.copyfile(file, out / f"{test_set}.{file.name}")


def publish_dictionary(out: Path, dictionary: Path) -> None:
    (file,) = visible_files(dictionary)
    shutil.copyfile(file, out)
