"""What a pretrained model is, from its small files. Planning reads this, so it needs no torch."""

import re
from collections.abc import Collection
from functools import cached_property

from babel.core import get_global

from kinmt.corpus.tags import is_known, parse_tag
from kinmt.errors import KinmtError
from kinmt.model.settings import Shape
from kinmt.pretrained.repository import CONFIG_FILE, Repository

# Marian's >>deu<< and NLLB's deu_Latn.
_LANGUAGE_TOKEN = re.compile(r">>(\w+)<<|([a-z]{3}_[A-Z][a-z]{3})")
# Their ids follow the vocabulary in this order, which none of the model's files gives.
_M2M100_LANGUAGES = (
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi "
    "hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my ne nl no ns "
    "oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh "
    "zu "
)
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "swish": "swish", "silu": "swish"}


class Description:
    def __init__(self, repository: Repository) -> None:
        self.repository, self.config = repository, repository.json(CONFIG_FILE)
        if (kind := self.config.get("model_type")) not in ("marian", "m2m_100"):
            raise KinmtError(
                f"{repository.name} is a {kind} model. "
                "Name one of the Marian (OPUS-MT) or M2M100 (NLLB) family."
            )
        self.is_marian = kind == "marian"
        self._tokenizer = repository.json("tokenizer_config.json")
        config = self.config
        unsupported = {
            "a vocabulary for each side": self._tokenizer.get("separate_vocabs"),
            "embeddings that are not shared": not config.get("share_encoder_decoder_embeddings", True)
            or not config.get("tie_word_embeddings", True),
            "embeddings that are not scaled": not config.get("scale_embedding", not self.is_marian),
            "language tokens after the source": self._tokenizer.get("legacy_behaviour"),
            "other languages than M2M100": self._tokenizer.get("language_codes", "m2m100") != "m2m100",
            "another activation": config.get("activation_function") not in _ACTIVATIONS,
            "an encoder and a decoder of unlike sizes": any(
                config.get(f"encoder_{key}") != config.get(f"decoder_{key}")
                for key in ("attention_heads", "ffn_dim")
            ),
        }
        for feature in filter(unsupported.get, unsupported):
            raise KinmtError(
                f"{repository.name} has {feature}, which kinmt cannot import. Name another model."
            )

    @property
    def shape(self) -> Shape:
        config, has_tokens = self.config, bool(self.language_tokens)
        return Shape(
            width=config["d_model"],
            encoder_layers=config["encoder_layers"],
            decoder_layers=config["decoder_layers"],
            heads=config["encoder_attention_heads"],
            feed_forward=config["encoder_ffn_dim"],
            norm="post" if self.is_marian else "pre",
            input_norm=not self.is_marian,
            positions="learned",
            activation=_ACTIVATIONS[config["activation_function"]],  # type: ignore[arg-type]
            biases=True,
            # A model for one pair gets embeddings of zero, from which it can learn further languages.
            language=("token" if has_tokens else "embedding") if self.is_marian else "both_tokens",
            opening_marker=has_tokens,
        )

    @cached_property
    def language_tokens(self) -> dict[str, str]:
        """By the model's own codes."""
        if not self.is_marian and self.repository.find("vocab.json"):
            return {code: f"__{code}__" for code in _M2M100_LANGUAGES.split()}
        names = ["vocab.json"] if self.is_marian else ["special_tokens_map.json", "tokenizer_config.json"]
        text = "".join(
            [file.read_text(encoding="utf-8") for file in map(self.repository.find, names) if file]
        )
        found = re.finditer(f'"(?:{_LANGUAGE_TOKEN.pattern})"', text)
        return {token[token.lastindex or 0]: token[0].strip('"') for token in found}

    @cached_property
    def targets(self) -> list[str]:
        return list(self.language_tokens) or self._named("target_lang")

    @cached_property
    def sources(self) -> list[str]:
        """A Marian model from a group of languages, such as `zlw`, lists them only in its card."""
        if not self.is_marian:
            return self.targets
        named, listed = self._named("source_lang"), self.repository.card().get("language")
        listed = [listed] if isinstance(listed, str) else listed
        is_one_language = all(is_known(parse_tag(code)) and code != "mul" for code in named)
        return named if named and is_one_language else [str(code) for code in listed or named]

    def _named(self, key: str) -> list[str]:
        return re.findall(r"[^+\s]+", self._tokenizer.get(key) or "")

    @property
    def license(self) -> str:
        return str(self.repository.card().get("license") or "not stated")

    def knows(self, language: str) -> bool:
        return bool(own_code(language, [*self.sources, *self.targets]))


def own_code(language: str, codes: Collection[str]) -> str | None:
    """Of a model's `codes`, the one for a recipe's language: in its usual script, unless it names another."""
    wanted = parse_tag(language)
    usual = get_global("likely_subtags").get(wanted.language, "").split("_")

    def fit(code: str) -> tuple[bool, int, bool]:
        return code == language, parse_tag(code).fit(wanted), parse_tag(code).script in usual

    best = max(codes, key=fit, default=None)
    return best if best and any(fit(best)[:2]) else None
