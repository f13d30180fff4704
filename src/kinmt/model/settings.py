"""The model's shape."""

from dataclasses import asdict, dataclass
from typing import Literal

from kinmt.settings import Settings, narrow, setting

MAX_POSITIONS = 1024
# The longest source, for a model that does not say how long its sentences were.
MAX_SUBWORDS = 128


@dataclass(frozen=True, kw_only=True)
class Design(Settings):
    """Choices that do not depend on the data. The defaults are the fastest to learn."""

    norm: Literal["pre", "post"] = setting("Before each sublayer, or after its residual sum", "pre")
    positions: Literal["rotary", "sinusoidal", "learned"] = setting(
        "`rotary` also has sinusoids at the input", "rotary"
    )
    tie: Literal["all", "target", "none"] = setting(
        "One table for all; one for the target and the output; or three", "all"
    )
    activation: Literal["relu", "gelu", "swish"] = setting("Of the feed-forward layers", "relu")
    biases: bool = setting("Biases in every matrix, and gains in every norm", False)
    language: Literal["embedding", "token", "both_tokens"] = setting(
        "An embedding added at every position of both sides; a target-language token that opens the "
        "source; or on each side a token for its own language, as in NLLB",
        "embedding",
    )
    input_norm: bool = setting("With `norm: post`, the embeddings are normed too. Marian's are not", True)
    opening_marker: bool = setting("The source opens with a marker. Marian's does not", True)

    def __post_init__(self) -> None:
        if self.language != "embedding" and not self.opening_marker:
            raise ValueError("a language's token is added to the opening marker, so keep `opening_marker`")
        if not self.has_stack_norms and self.positions == "rotary":
            raise ValueError("rotary positions need `input_norm`")

    @property
    def has_stack_norms(self) -> bool:
        return self.norm == "pre" or self.input_norm

    @property
    def target_prefix(self) -> int:
        """Positions that the decoder reads before the one that predicts its first token."""
        return int(self.language == "both_tokens")


@dataclass(frozen=True)
class Shape(Design):
    width: int
    encoder_layers: int
    decoder_layers: int
    heads: int
    feed_forward: int

    def parameters(self, vocabulary: int) -> int:
        """Without biases and norms, which are few."""
        attention, feed_forward = 4 * self.width**2, 2 * self.width * self.feed_forward
        encoder = self.encoder_layers * (attention + feed_forward)
        decoder = self.decoder_layers * (2 * attention + feed_forward)
        return encoder + decoder + {"all": 1, "target": 2, "none": 3}[self.tie] * vocabulary * self.width

    def training_megabytes(self, vocabulary: int, batch_tokens: int) -> float:
        """Ten arrays of the weights' size, and a batch's activations."""
        layers = self.encoder_layers + self.decoder_layers
        activations = batch_tokens * layers * (20 * self.width + 2 * self.feed_forward)
        return 4 * (10 * self.parameters(vocabulary) + activations) / 1e6


@dataclass(frozen=True)
class ModelSettings(Design):
    """Model

    A large model is the default on a GPU with over 3 million training tokens.
    """

    width: int | None = setting(
        "By default 128; 256 with over a million training tokens; 512 if large",
        None,
        ge=8,
        le=8192,
        multiple_of=8,
    )
    encoder_layers: int | None = setting("By default 3; 6 if large", None, ge=1, le=100)
    decoder_layers: int | None = setting("By default 2; 3 if large", None, ge=1, le=100)
    heads: int | None = setting("By default 4, or width / 64 from 256 up", None, ge=1)
    feed_forward: int | None = setting("By default 2 × width; 4 × width if large", None, ge=8, le=65_536)

    def __post_init__(self) -> None:
        super().__post_init__()
        # Rotary positions turn pairs of numbers, so a head's width is even.
        if self.heads and (self.width is None or self.width % (2 * self.heads)):
            raise ValueError(f"with {self.heads} heads, set `width` to a multiple of {2 * self.heads}")

    def shape(self, training_tokens: int, on_gpu: bool) -> Shape:
        """Fill in what the recipe leaves open."""
        large = on_gpu and training_tokens > 3_000_000
        width = self.width or (512 if large else 256 if training_tokens > 1_000_000 else 128)
        return Shape(
            width=width,
            encoder_layers=self.encoder_layers or (6 if large else 3),
            decoder_layers=self.decoder_layers or (3 if large else 2),
            heads=self.heads or (width // 64 if width % 64 == 0 and width >= 256 else 4),
            feed_forward=self.feed_forward or (4 if large else 2) * width,
            **asdict(narrow(self, Design)),
        )
