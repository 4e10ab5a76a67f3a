"""Times the editor with 500 nodes. Run: python -m tests.benchmarks.bench_canvas"""

import asyncio
import gc
import os
import random
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from dsdesk.desk.desk import open_desk
from dsdesk.diagram.document import Diagram, Drawing, Link, Node
from dsdesk.diagram.layout import arranged
from dsdesk.store.profile import Profile
from dsdesk.ui.collector import collecting_on_this_thread
from dsdesk.ui.pages.workflows.page import WorkflowsPage
from dsdesk.ui.window import open_window
from tests.benchmarks.bench_timeline import timed
from tests.ui.drawing import Hand
from tests.ui.loop import QtLoop

NODES = 500
FRAMES = 120


def make_diagram(count: int) -> Diagram:
    """Stages of chains side by side, each closed by a Last. Every tenth link is drawn with a word."""
    chance, nodes, links = random.Random(1), [Node(id="0", kind="trigger", label="Start")], []
    gate, tails = "0", []
    for number in range(1, count):
        key = str(number)
        if number % 100 == 0:
            nodes.append(Node(id=key, kind="last", label=f"Last {key}"))
            links += [Link(source=tail, target=key) for tail in tails]
            gate, tails = key, []
            continue
        nodes.append(Node(id=key, kind="clear-log", label=f"Task {key}", config={"olderThan": "30d"}))
        source = tails.pop(chance.randrange(25)) if len(tails) == 25 else gate
        links.append(Link(source=source, target=key, config={} if number % 10 else {"when": "always"}))
        tails.append(key)
    return arranged(Diagram(nodes=tuple(nodes), links=tuple(links)))


def time_a_drag(hand: Hand, start: QPoint) -> str:
    def frame(number: int) -> None:
        QTest.mouseMove(hand.canvas, start + QPoint(20 + number % 40 * 4, 20 + number % 20 * 3))
        hand.canvas.repaint()

    let_go = hand.hold(start, start + QPoint(20, 20))
    figures = timed(frame, FRAMES)
    hand.canvas.cancel_gesture()
    let_go()
    return figures


async def longest_stall(seconds: float) -> float:
    worst, end = 0.0, time.perf_counter() + seconds
    while (before := time.perf_counter()) < end:
        await asyncio.sleep(0.001)
        worst = max(worst, time.perf_counter() - before)
    return worst * 1000


async def measure(home: Path) -> None:
    async with open_desk(Profile(home)) as desk, open_window(desk) as window:
        window.resize(1360, 850)
        page = window.open(WorkflowsPage)
        await page.edit(Drawing(dialect="workflow", diagram=make_diagram(NODES)))
        await asyncio.sleep(1)
        canvas = page.bench.editor.canvas
        hand, held = Hand(canvas), "Task 250"
        print(f"{NODES} nodes, {len(hand.scene.links)} links, {canvas.width()}x{canvas.height()} pixels")
        print("Move and paint; a frame at 60 a second has 16.7 ms")
        for name, zoom in (("zoomed in", 1), ("small print", 0.35), ("fitted", None)):
            canvas.fit()
            if zoom:
                canvas.zoom_by(zoom / canvas.zoom)
                canvas.pan(canvas.rect().center() - hand.pixel(held))
            hand.click(held)
            print(f"{name:<12} one node  {time_a_drag(hand, hand.pixel(held))}")
            canvas.commands.select_all()
            print(f"{name:<12} all nodes {time_a_drag(hand, hand.pixel(held))}")
        hand.click(held)
        print(f"one edit               {timed(lambda n: canvas.commands.move(8, 0), 20)}")
        hand.press("Return")
        stalls = []
        for letter in "abcdefghij":
            began = time.perf_counter()
            hand.write(letter)
            stalls.append(max((time.perf_counter() - began) * 1000, await longest_stall(0.2)))
        print(f"typing, with validation: longest stall {max(stalls):.0f} ms")
    large = make_diagram(5000)
    print(f"layout of 5,000 nodes  {timed(lambda _: arranged(large), 3)}")


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QApplication([]).setQuitOnLastWindowClosed(False)
    # As the application does.
    gc.freeze()
    with collecting_on_this_thread(), tempfile.TemporaryDirectory() as home, QtLoop() as loop:
        asyncio.set_event_loop(loop)
        loop.run_until_complete(measure(Path(home)))


if __name__ == "__main__":
    main()
