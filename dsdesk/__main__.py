"""The `dsdesk` command: the one place that knows both front ends."""

import io
import os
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


def _mend_standard_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            # A Windows program without a console has none.
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115
        elif isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            # Windows gives a pipe or a file an old code page, which lacks most characters.
            stream.reconfigure(encoding="utf-8" if sys.platform == "win32" else None, errors="replace")


def main() -> None:
    _mend_standard_streams()
    # A packaged dsdesk has no other interpreter in which to run a graph's scripts.
    if sys.argv[1:] == ["--script-host"]:
        from dsdesk.dataflow.script import host

        host.main()
    # httpx would otherwise import rich and pygments for a command line of its own.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from dsdesk.cli.root import dsdesk

    # On Windows, click would take the *, ${...} and %...% in a job's values for files and variables.
    dsdesk(obj=_LazyWindow(), prog_name="dsdesk", windows_expand_args=False)


if __name__ == "__main__":
    main()
