"""Finding, on a dev set, what helps a weak model: to copy words that it does not know, or to write more.

Such a model makes up a translation for any unknown word, and stops long before it has said everything. A
model that has neither fault is left as it is.
"""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from kinmt.model.directions import Calibration, Copied

log = logging.getLogger(__name__)

# In chrF. A smaller gain may be chance.
_LEAST_GAIN = 0.2
# Of the references' length. chrF would reward babbling on past it.
_LONG_ENOUGH, _TOO_LONG = 0.95, 1.03
# As shares of the references' tokens.
_MIN_LENGTHS = (0.6, 0.7, 0.8, 0.9, 1.0)
# Output may have twice its source's tokens.
_HIGHEST_MIN_LENGTH = 2
_COPIED: tuple[Copied, ...] = ("names", "words")


class Trial(NamedTuple):
    chrf: float
    # In characters, as a share of the references'.
    length: float


def calibrate(name: str, attempt: Callable[[Calibration], Trial], tokens_per_token: float) -> Calibration:
    """The references have `tokens_per_token` for each of the source's."""
    best = Calibration()
    trials = {best: attempt(best)}

    def offer(calibration: Calibration) -> Trial:
        nonlocal best
        trial = trials[calibration] = attempt(calibration)
        is_short_enough = trial.length <= _TOO_LONG or not calibration.min_length
        if is_short_enough and trial.chrf >= trials[best].chrf + _LEAST_GAIN:
            best = calibration
        return trial

    for copies in _COPIED:
        offer(Calibration(copies))
    length = trials[best].length
    for share in _MIN_LENGTHS:
        if length < _LONG_ENOUGH:
            min_length = round(min(share * tokens_per_token, _HIGHEST_MIN_LENGTH), 2)
            length = offer(replace(best, min_length=min_length)).length
    if best != Calibration():
        log.info(
            "dev %s: chrF %.2f, from %.2f, if it %s",
            name,
            trials[best].chrf,
            trials[Calibration()].chrf,
            best,
        )
    return best
