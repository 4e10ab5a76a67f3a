"""The `dsdesk` command: the one place that knows both front ends."""

import sys
from collections.abc import Sequence
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dsdesk.model.run import Task
    from dsdesk.model.timings import Explanation


class _LazyWindow:
    """Qt is imported only by the commands that draw."""

    def open(self, *, demo: bool) -> int:
        from dsdesk.ui.app import run

        return run(demo=demo)

    def timeline_png(
        self, tasks: "Sequence[Task]", zone: tzinfo, now: datetime, told: "Explanation | None"
    ) -> bytes:
        from dsdesk.ui.snapshot import timeline_without_a_window

        return timeline_without_a_window(tasks, zone, now, told)


def main() -> None:
    # httpx would otherwise import rich and pygments for a command line of its own.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from dsdesk.cli.root import dsdesk

    dsdesk(obj=_LazyWindow(), prog_name="dsdesk")


if __name__ == "__main__":
    main()
