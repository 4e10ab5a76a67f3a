"""How long a run waits between polls. The connection's budget slows them further when there are many."""

_SHORTEST = 0.25
_LONGEST = 15.0
_LONGEST_ON_SCREEN = 2.0
# An end is noticed within this share of the time since the run started or was last steered.
_SHARE = 0.05


def poll_delay(seconds_undisturbed: float, *, on_screen: bool) -> float:
    return min(max(_SHORTEST, seconds_undisturbed * _SHARE), _LONGEST_ON_SCREEN if on_screen else _LONGEST)


def retry_delay(failures: int) -> float:
    return min(_SHORTEST * 2.0 ** min(failures, 10), _LONGEST)
