"""The chance that a run ends between two ages, from how long its job usually takes."""

import math

from dsdesk.model.usual import Usual

# Without history, every moment of the first half hour is alike. After it, the longer a run has lasted, the
# longer it is likely to go on.
_MEAN_SECONDS = 1200
_ALIKE_SECONDS = 1800
# The share of runs to which their history does not apply, such as a full load in place of a delta.
_UNUSUAL = 0.02
# The weight of a failure before the usual end. It is above their usual share, since they matter more.
_EARLY_FAILURES = 0.12
# A few runs can agree by chance.
_LEAST_SPREAD = 0.03
_LOGISTIC_SCALE = math.sqrt(3) / math.pi


def chance_of_end(usual: Usual | None, since: float, until: float) -> float:
    """For a run that was still going at the age `since`. Ages are in seconds."""
    chance = 1 - _share_going(usual, until) / _share_going(usual, since)
    if usual:
        chance += _EARLY_FAILURES * (until - since) / max(usual.seconds, until, 1)
    return min(chance, 1)


def _share_going(usual: Usual | None, age: float) -> float:
    if age <= _ALIKE_SECONDS:
        unknown = math.exp(-age / _MEAN_SECONDS)
    else:
        unknown = math.pow(math.e * age / _ALIKE_SECONDS, -_ALIKE_SECONDS / _MEAN_SECONDS)
    if usual is None:
        return unknown
    scale = _LOGISTIC_SCALE * max(usual.spread, usual.seconds * _LEAST_SPREAD, 1)
    as_usual = (1 - math.tanh((age - usual.seconds) / scale / 2)) / 2
    return (1 - _UNUSUAL) * as_usual + _UNUSUAL * unknown
