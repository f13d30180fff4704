"""Translation for a language with little text, learned from its kin."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from kinmt.errors import KinmtError

if TYPE_CHECKING:
    from kinmt.translator import Translator

__version__ = "0.6.0"
__all__ = ["SNAKEFILE", "KinmtError", "Translator"]

# The installed copy, or else the checkout's.
SNAKEFILE = Path(__file__).with_name("pipeline") / "Snakefile"
if not SNAKEFILE.exists():
    SNAKEFILE = Path(__file__).parents[2] / "Snakefile"


def __getattr__(name: str) -> Any:
    # Imported on demand, since planning and most jobs must not pay for torch.
    if name == "Translator":
        from kinmt.translator import Translator

        return Translator
    raise AttributeError(f"module 'kinmt' has no attribute {name!r}")
