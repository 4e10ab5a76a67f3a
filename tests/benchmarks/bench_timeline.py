"""Times a frame of a 5,000-task timeline. Run: python -m tests.benchmarks.bench_timeline"""

import os
import statistics
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dsdesk.model.run import State, Task
from dsdesk.ui import theme
from dsdesk.ui.charts.timeline import Timeline

TASKS = 5000
FRAMES = 100
START = datetime(2027, 1, 4, 2, tzinfo=UTC)
ZONE = ZoneInfo("Europe/Berlin")


def make_task(number: int) -> Task:
    """Chains of 50 tasks. The tasks are long, so that every row in view has a bar to paint."""
    state = (State.COMPLETED, State.RUNNING, State.FAILED)[number % 3]
    is_group = number % 50 == 0
    start = START + timedelta(seconds=number)
    return Task(
        key=str(number),
        name=f"TF_Journal_Entries_{number}",
        state=state,
        status=state.upper(),
        parent=None if is_group else str(number // 50 * 50),
        depth=0 if is_group else 1,
        is_group=is_group,
        start=start,
        end=None if state is State.RUNNING else start + timedelta(hours=2),
    )


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    theme.apply(app, "light")
    tasks = [make_task(number) for number in range(TASKS)]
    now = START + timedelta(hours=4)
    chart = Timeline()
    chart.resize(1200, 800)
    chart.set_now(now)
    chart.show_tasks(tasks, run_id=1, live=True, zone=ZONE)
    chart.show()
    QTest.qWait(100)

    shift = Qt.KeyboardModifier.ShiftModifier
    actions: dict[str, Callable[[int], None]] = {
        "clock tick": lambda frame: chart.set_now(now + timedelta(seconds=frame)),
        "new tasks": lambda frame: chart.show_tasks(tasks, run_id=1, live=True, zone=ZONE),
        "scroll": lambda frame: chart.scroll_bar.setValue(frame * 1000),
        "zoom": lambda frame: QTest.keyClicks(chart, "+-"[frame % 2]),
        "pan": lambda frame: QTest.keyClick(chart, (Qt.Key.Key_Left, Qt.Key.Key_Right)[frame % 2], shift),
    }
    print(f"{TASKS:,} tasks at 1200x800, change and paint, {FRAMES} frames each")
    for name, action in actions.items():
        milliseconds = []
        for frame in range(FRAMES):
            began = time.perf_counter()
            action(frame)
            app.processEvents()
            milliseconds.append((time.perf_counter() - began) * 1000)
        slow = statistics.quantiles(milliseconds, n=20)[-1]
        print(f"{name:<12} median {statistics.median(milliseconds):5.1f} ms   p95 {slow:5.1f} ms")


if __name__ == "__main__":
    main()
