"""Times opening and searching a 50 MB log. Run: python -m tests.benchmarks.bench_log"""

import os
import statistics
import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dsdesk.model.run import RunLog
from dsdesk.ui import theme
from dsdesk.ui.logview import LogView

LINES = 530_000
REPEATS = 7
PHRASES = ("out of memory", "e", "ÄNDERUNG", "records were written to the target table", "no such text")


def make_log() -> bytes:
    line = "2027-01-04T02:30:33.145Z INFO    Änderung {:06}: 50 records were written to the target table\n"
    failure = "2027-01-04T02:30:33.145Z ERROR   out of memory\n"
    return ("".join(map(line.format, range(LINES))) + failure).encode()


def report(name: str, action: Callable[[], object], prepare: Callable[[], None] = lambda: None) -> None:
    milliseconds = []
    for _ in range(REPEATS):
        prepare()
        began = time.perf_counter()
        action()
        QApplication.processEvents()
        milliseconds.append((time.perf_counter() - began) * 1000)
    print(f"{name:<52} median {statistics.median(milliseconds):4.0f} ms   worst {max(milliseconds):4.0f} ms")


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    theme.apply(QApplication([]), "light")
    content = make_log()
    view = LogView()
    view.resize(1200, 800)
    view.show()
    QTest.qWait(100)

    def show(log: bytes, run_id: int) -> None:
        view.show_log(RunLog("run.log", log, failure_offset=0), run_id=run_id)

    print(f"{len(content) / 1e6:.0f} MB, {LINES:,} lines, change and paint, {REPEATS} times each")
    report("open at the failure", lambda: show(content, 1), lambda: show(b"", 0))
    longer = content + b"    one more line\n"
    report("append a line", lambda: show(longer, 1), lambda: show(content, 1))
    for phrase in PHRASES:
        report(f"search {phrase!r}", partial(view.search_box.setText, phrase), view.search_box.clear)
    view.search_box.setText("e")
    report("next match", lambda: QTest.keyClick(view, Qt.Key.Key_F3))


if __name__ == "__main__":
    main()
