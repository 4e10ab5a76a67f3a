"""What a transfer that broke off has left behind."""

from dsdesk.model.errors import DeskError, Failure

NOTHING_CHANGED = "Nothing was changed."


class BrokenOff(DeskError):
    def __init__(self, failure: Failure, effect: str, advice: str, *, is_repeatable: bool) -> None:
        super().__init__(failure.cause, failure.remedy, failure.details)
        self.effect, self.advice = effect, advice
        # Another run cannot double records, so restart on error may act.
        self.is_repeatable = is_repeatable
