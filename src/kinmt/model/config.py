"""A model folder's config, which planning reads without torch."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from kinmt.errors import KinmtError
from kinmt.files import read_json, write_json
from kinmt.model.directions import Calibration, Directions
from kinmt.model.settings import Shape

# 2 added designs, unigrams, inline casing, replacements, ensembles and exports. 3 added truecasing.
# 4 added the reversible tokeniser, trained directions, calibrations, pretrained models and a bias for each
# language. Each format is valid in the next.
FORMAT_VERSION = 4
CONFIG_FILE = "config.json"
CARD_FILE = "README.md"
WEIGHTS_FILE = "model.safetensors"
# The names of the tables that embed the source, embed the target, and score the output.
TABLES = {
    "all": ("embedding", "embedding", "embedding"),
    "target": ("source_embedding", "embedding", "embedding"),
    "none": ("source_embedding", "embedding", "output_embedding"),
}


@dataclass(frozen=True)
class ModelConfig:
    shape: Shape
    languages: list[str]
    # The shapes and languages of an ensemble's further models.
    others: tuple["ModelConfig", ...] = ()
    # The format that the weights were exported to, if they were.
    export: str | None = None
    directions: Directions = Directions(None)

    def save(self, folder: Path) -> None:
        stored = vars(self) | {"directions": self.directions.longest}
        stored["calibrations"] = [
            {"direction": way} | asdict(own) for way, own in self.directions.calibrations.items()
        ]
        stored["shape"] = _stored(self.shape)
        stored["others"] = [{"shape": _stored(one.shape), "languages": one.languages} for one in self.others]
        stored = {key: value for key, value in stored.items() if value or value == {}}
        # What is made of an older model stays the same bytes, so that its later stages are not trained again.
        version = FORMAT_VERSION if stored.keys() & {"directions", "calibrations"} else 3
        write_json(folder / CONFIG_FILE, {"format_version": version} | stored)

    @classmethod
    def load(cls, folder: Path) -> "ModelConfig":
        with opening(folder):
            stored = read_json(folder / CONFIG_FILE)
            if stored["format_version"] <= FORMAT_VERSION:
                others = tuple(
                    cls(Shape(**other["shape"]), other["languages"]) for other in stored.get("others", ())
                )
                calibrations = {
                    tuple(own.pop("direction")): Calibration(**own) for own in stored.get("calibrations", ())
                }
                directions = Directions(stored.get("directions"), calibrations)
                return cls(
                    Shape(**stored["shape"]), stored["languages"], others, stored.get("export"), directions
                )
        raise KinmtError(
            f"{folder} has format {stored['format_version']}, newer than this kinmt reads. Upgrade kinmt."
        )


def _stored(shape: Shape) -> dict[str, object]:
    """Without what format 4 added, if it is as in all earlier models."""
    added = ("input_norm", "opening_marker")
    return {key: value for key, value in asdict(shape).items() if not (key in added and value)}


def require_languages(wanted: Iterable[str], known: Collection[str]) -> None:
    for language in wanted:
        if language not in known:
            raise KinmtError(f"The model has no language {language!r}. It has {', '.join(sorted(known))}.")


@contextmanager
def opening(folder: Path) -> Iterator[None]:
    """Turns whatever goes wrong while a model folder is read into one message."""
    try:
        yield
    except (KinmtError, MemoryError):
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        raise KinmtError(
            f"{folder} is not a whole model folder: {Path(error.filename or str(error)).name} is missing. "
            "Give a folder such as results/models/best, and copy one with `cp -rL`."
        ) from None
    except Exception as error:  # safetensors and tokenizers raise plain exceptions.
        cause = " ".join(str(error).split())
        raise KinmtError(f"{folder} is damaged or not a kinmt model ({cause}). Copy it again.") from None
