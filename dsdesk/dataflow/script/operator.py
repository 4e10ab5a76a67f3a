"""dsdesk's side of a Python operator: it sends and receives on the script's behalf."""

import contextlib
import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from dsdesk.connectors.control import Interrupted
from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import MAX_MESSAGE_BYTES
from dsdesk.dataflow.script import process, wire
from dsdesk.dataflow.table import Table
from dsdesk.dataflow.values import body_of
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import one_line, sentence

Frame = tuple[Any, ...]

_LOOK_SECONDS = 0.05
_LAST_WORDS_SECONDS = 1
_LONGEST_LINE = 10_000


def run_script(instance: Instance) -> None:
    instance.check()
    _Script(instance).run()


class _Script:
    def __init__(self, instance: Instance) -> None:
        self._instance, self._shared = instance, instance.shared
        self._count = partial(instance.shared.board.count_thread, instance.seat)
        self._process = child = process.start(instance.shared.surroundings.files)
        assert child.stdin
        assert child.stdout
        self._line = wire.Wire(child.stdout, child.stdin)
        self._lanes: dict[int, queue.SimpleQueue[Frame]] = {}
        self._threads: list[threading.Thread] = []
        self._open: set[int] = set()
        self._error: Exception | None = None
        self._is_awaited = instance.step.node.id in instance.shared.plan.awaited

    def run(self) -> None:
        instance, child = self._instance, self._process
        printing = threading.Thread(target=self._relay_prints, name="script", daemon=True)
        printing.start()
        # From here its lanes stand for it, and this thread only listens.
        self._open.add(wire.SOURCE_LANE)
        try:
            with instance.interrupted_by(partial(process.kill, child)), contextlib.suppress(OSError):
                instance.check()
                self._line.write(
                    wire.START, instance.settings["script"], wire.packed(self._facts(), by_script=False)
                )
                self._start(self._relay_ending)
                if self._listen():
                    return
            if self._error:
                raise self._error
            instance.check()
        finally:
            process.kill(child)
            instance.stop()
            self._count(1 - len(self._open))
            for lane in self._lanes.values():
                lane.put(())
            for thread in self._threads:
                thread.join()
            printing.join(_LAST_WORDS_SECONDS)
            child.wait()
            for pipe in (child.stdin, child.stdout):
                with contextlib.suppress(OSError):
                    pipe and pipe.close()
        code = child.returncode
        how = f"by signal {-code}" if code < 0 else f"with exit code {code}"
        raise DeskError(f"The script's process ended {how}.", "The run's log has what it printed.")

    def _listen(self) -> bool:
        """True if the script has come to its end."""
        while frame := self._line.read():
            match frame:
                case (wire.OPEN, lane):
                    self._open.add(lane)
                    self._count(1)
                case (wire.CLOSE, lane):
                    self._open.discard(lane)
                    self._count(-1)
                case (wire.SEND | wire.RECEIVE, lane, *_rest):
                    if lane not in self._lanes:
                        self._lanes[lane] = queue.SimpleQueue()
                        self._start(partial(self._serve, lane))
                    self._lanes[lane].put(frame)
                case (wire.LOG, text, severity):
                    self._instance.log(text, severity)
                case (wire.CUT_OFF,):
                    self._instance.note_cut_off()
                case (wire.FAIL, line, said, trace):
                    place = f"Line {line} of the script" if line else "The script"
                    raise DeskError(sentence(f"{place}: {one_line(said, 500)}"), details=trace)
                case _:
                    return True
        return False

    def _start(self, work: Callable[[], None]) -> None:
        def guarded() -> None:
            try:
                work()
            except (Interrupted, OSError):
                pass
            except Exception as error:
                self._error = error
                process.kill(self._process)

        self._threads.append(thread := threading.Thread(target=guarded, name="script", daemon=True))
        thread.start()

    def _serve(self, lane: int) -> None:
        instance, shared = self._instance, self._shared
        # What began before the Graph Terminator, and still sends after its grace, may never end.
        is_endless = lane == wire.SOURCE_LANE
        while frame := self._lanes[lane].get():
            answer: object = True
            if frame[0] == wire.RECEIVE:
                answer = wire.packed(list(map(_for_script, instance.receive(frame[2]))), by_script=False)
                is_endless = not shared.ending.is_set() and not instance.step.feeds_writer
            elif is_endless and shared.cutting.is_set() and not self._is_awaited:
                instance.note_cut_off()
                answer = False
            else:
                value = wire.unpacked(frame[3], by_script=False)
                instance.send(frame[2], value, min(len(frame[3]), MAX_MESSAGE_BYTES))
            self._line.write(wire.ANSWER, lane, answer)

    def _relay_ending(self) -> None:
        for event, verb in ((self._shared.ending, wire.END), (self._shared.cutting, wire.CUT)):
            while not event.wait(_LOOK_SECONDS):
                self._instance.check()
            if verb == wire.CUT and self._is_awaited:
                self._instance.log("The Graph Terminator waits for its end, since it feeds a writer.")
            else:
                self._line.write(verb)

    def _relay_prints(self) -> None:
        assert self._process.stderr
        with self._process.stderr as prints:
            while line := prints.readline(_LONGEST_LINE):
                self._instance.log(line.decode(errors="replace"))

    def _facts(self) -> dict[str, Any]:
        step, seat, around = self._instance.step, self._instance.seat, self._shared.surroundings
        return {
            "inputs": step.inputs,
            "outputs": step.outputs,
            "config": {
                key: each for key, each in step.settings.items() if key not in ("script", "codelanguage")
            },
            "attributes": {
                "graph_name": self._shared.plan.name,
                "graph_handle": around.token,
                "group_id": step.group.id if step.group else "default",
                "multiplicity": step.instances,
                "multiplicity_index": seat.index,
                "repo_root": str(around.files),
                "subengine_root": str(around.files),
                "is_inport_connected": {port: port in seat.inputs for port in step.inputs},
                "is_outport_connected": {port: port in seat.outputs for port in step.outputs},
            },
        }


def _for_script(value: Any) -> Any:
    return body.as_message() if isinstance(body := body_of(value), Table) else value
