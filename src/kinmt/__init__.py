"""Translation for a language with little text, learned from its kin."""

from typing import TYPE_CHECKING, Any

from kinmt.errors import KinmtError

if TYPE_CHECKING:
    from kinmt.decoding.translator import Translator

__version__ = "0.6.0"
__all__ = ["KinmtError", "Translator"]


def __getattr__(name: str) -> Any:
    # Imported on demand, since planning and most jobs must not pay for torch.
    if name == "Translator":
        from kinmt.decoding.translator import Translator

        return Translator
    raise AttributeError(f"module 'kinmt' has no attribute {name!r}")
