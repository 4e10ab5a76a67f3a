"""Shows runs moving, on standard error: a live board on a terminal, and otherwise a line for each change."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from dsdesk.cli.output import marked, remark
from dsdesk.model.run import Run, RunDetail, RunStatus, State
from dsdesk.model.wording import age, duration, one_line, plain, progress_text, status_word

if TYPE_CHECKING:
    from rich.live import Live
    from rich.text import Text

_STATE_STYLES = {
    State.RUNNING: "blue",
    State.COMPLETED: "green",
    State.FAILED: "red",
    State.UNKNOWN: "yellow",
}
_RUN_STYLES = {RunStatus.RUNNING: "blue", RunStatus.COMPLETED: "green", RunStatus.ERROR: "red"}
_BAR_WIDTH = 20


class Lines:
    shows_detail = False

    def __init__(self) -> None:
        self._said: dict[int, str] = {}

    def show(self, runs: Sequence[Run], detail: RunDetail | None, now: datetime) -> None:
        for run in runs:
            line = " · ".join(filter(None, (status_word(run), one_line(progress_text(run)))))
            if not run.status.is_final and self._said.get(run.id) != line:
                self._said[run.id] = line
                remark(f"Run {run.id} {run.name}: {line}")

    def tell(self, text: str) -> None:
        remark(text)

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        """Free the terminal for a prompt."""
        yield


class _Board(Lines):
    shows_detail = True

    def __init__(self, live: "Live") -> None:
        super().__init__()
        self._live = live

    def show(self, runs: Sequence[Run], detail: RunDetail | None, now: datetime) -> None:
        from rich.console import Group

        room = max(3, self._live.console.height - 3)
        lines = [
            _run_line(run, now)
            for run in sorted(runs, key=lambda run: (run.status.is_final, run.held))[:room]
        ]
        if detail:
            lines += _detail_lines(detail, now, room - 1)
        self._live.update(Group(*lines), refresh=True)

    def tell(self, text: str) -> None:
        self._live.console.print(plain(text), markup=False, highlight=False, emoji=False, soft_wrap=True)

    @contextlib.contextmanager
    def aside(self) -> Iterator[None]:
        self._live.stop()
        try:
            yield
        finally:
            self._live.start()


@contextlib.contextmanager
def progress(*, brief: bool = False) -> Iterator[Lines]:
    if brief or not sys.stderr.isatty():
        yield Lines()
        return
    from rich.console import Console
    from rich.live import Live

    with Live(
        console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as live:
        yield _Board(live)


def _line(*parts: str | tuple[str, str]) -> "Text":
    from rich.text import Text

    return Text.assemble(*parts, no_wrap=True, overflow="ellipsis")


def _run_line(run: Run, now: datetime) -> "Text":
    filled = _BAR_WIDTH * run.progress.done // max(1, run.progress.total)
    bar = (
        [("━" * filled, "blue"), ("━" * (_BAR_WIDTH - filled) + " ", "bright_black")]
        if run.progress.total
        else []
    )
    stale = f"  (last answer {age(run.checked_at, now)})" if run.trouble and run.checked_at else ""
    style = "yellow" if run.needs_reply or run.trouble else _RUN_STYLES.get(run.status, "")
    return _line(
        (f"{status_word(run):<12}", f"bold {style}"),
        (one_line(run.name), "bold"),
        f"  run {run.id}  {marked(run)}  {duration(run.seconds(now))}  ",
        *bar,
        one_line(progress_text(run)) + stale,
    )


def _detail_lines(detail: RunDetail, now: datetime, room: int) -> "list[Text]":
    rows = [
        (
            task.state,
            task.status,
            "  " * task.depth + one_line(task.label),
            f"{duration(task.seconds(now))}  {task.note}",
        )
        for task in detail.tasks
    ] + [(item.state, item.status, one_line(item.name), item.cause) for item in detail.objects]
    # Where there are too many, what is moving or has failed matters most.
    ranked = sorted(range(len(rows)), key=lambda n: (rows[n][0] is not State.FAILED, rows[n][0].is_final, -n))
    shown = [rows[n] for n in sorted(ranked[:room])]
    width = max((len(name) for _state, _status, name, _more in shown), default=0)
    return [
        _line(
            (f"  {one_line(status, 30).lower():<16} ", _STATE_STYLES.get(state, "")),
            f"{name:<{width}}  ",
            (one_line(more), "dim"),
        )
        for state, status, name, more in shown
    ]
