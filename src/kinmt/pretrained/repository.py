"""A pretrained model's files, on the hub or in a folder."""

import re
from dataclasses import dataclass
from json import JSONDecodeError
from pathlib import Path
from typing import Any

from kinmt.errors import KinmtError
from kinmt.files import read_json

HUB_PREFIX = "hf:"
CONFIG_FILE = "config.json"
_CARD_FIELDS = re.compile(r"---\s*\n(.*?)\n---", re.DOTALL)


@dataclass(frozen=True)
class Repository:
    """`folder` if it is local, and else a `name` on the hub and the hash of a `commit`."""

    name: str
    commit: str | None = None
    folder: Path | None = None

    @classmethod
    def on_hub(cls, written: str) -> "Repository":
        """`hf:NAME` or `hf:NAME@REVISION`. A branch stays where the cache has it, so keys do not drift."""
        name, _, revision = written.removeprefix(HUB_PREFIX).partition("@")
        if not (config := _download(name, revision or "main", CONFIG_FILE)):
            raise KinmtError(f"{name} has no {CONFIG_FILE}. Name a model in the format of `transformers`.")
        return cls(name, config.parent.name)

    @staticmethod
    def is_in(folder: Path) -> bool:
        config = folder / CONFIG_FILE
        return config.is_file() and b'"model_type"' in config.read_bytes()

    def __str__(self) -> str:
        return f"{self.name}@{self.commit}" if self.commit else self.name

    def find(self, file: str) -> Path | None:
        if self.folder:
            return self.folder / file if (self.folder / file).is_file() else None
        return _download(self.name, str(self.commit), file)

    def file(self, file: str) -> Path:
        if not (path := self.find(file)):
            raise KinmtError(f"{self.name} has no {file}. Save the model there with its tokeniser.")
        return path

    def json(self, file: str) -> Any:
        try:
            return read_json(self.file(file))
        except (UnicodeError, JSONDecodeError) as error:
            raise KinmtError(f"{file} of {self.name} is damaged ({error}). Copy it again.") from None

    def card(self) -> dict[str, Any]:
        """The fields at the top of its README."""
        from ruamel.yaml import YAML, YAMLError

        readme = self.find("README.md")
        found = readme and _CARD_FIELDS.match(readme.read_text(encoding="utf-8-sig", errors="replace"))
        try:
            fields = found and YAML(typ="safe", pure=True).load(found[1])
        except YAMLError:
            return {}
        return fields if isinstance(fields, dict) else {}


def _download(name: str, revision: str, file: str) -> Path | None:
    """None if there is no such file. The cache knows that too, so a second call needs no network."""
    import huggingface_hub as hub
    from huggingface_hub import errors

    try:
        if cached := hub.try_to_load_from_cache(name, file, revision=revision):
            return Path(cached) if isinstance(cached, str) else None
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.RevisionNotFoundError:
        raise KinmtError(f"{name} has no revision {revision}. Give a branch, a tag or a commit.") from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise KinmtError(
            f"Hugging Face has no model {name} that you may read. Check the name, or run `hf auth login`."
        ) from None
    except (errors.LocalEntryNotFoundError, errors.HfHubHTTPError):
        raise KinmtError(
            f"{file} of {name} is not in Hugging Face's cache, and the hub is out of reach or refuses it. "
            "Run where there is a network, without HF_HUB_OFFLINE, or give a folder with the model."
        ) from None
