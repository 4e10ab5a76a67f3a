import asyncio

from dsdesk.model.run import RunQuery
from tests.dataflow.graphs import NAME, Graphs, drawn, script, tap
from tests.support import PATIENCE, run_when, until

_WAITS = """
import os, time
with open(api.config.gate + '.starts', 'a') as file:
    file.write('x')
while not os.path.exists(api.config.gate):
    time.sleep(0.02)
api.send('out', 'done')
"""


async def begun(desk, terminal, gate):
    """A command that runs the graph, once its script waits at the gate."""
    await Graphs(desk).save(
        drawn([script("s", _WAITS, outputs="out", gate="${GATE}"), tap()], "s.out tap.in")
    )
    process = terminal.start("run", "graph", NAME, "--input", f"GATE={gate}")
    await until(gate.with_suffix(".starts").exists)
    return process


async def exit_code(process):
    return await asyncio.to_thread(process.wait, PATIENCE)


async def test_a_command_that_ends_does_not_interrupt_the_graph_of_another(idle_desk, terminal, tmp_path):
    gates = [tmp_path / "first", tmp_path / "second"]
    commands = [await begun(idle_desk, terminal, gate) for gate in gates]
    for gate, command in zip(gates, commands, strict=True):
        gate.touch()
        assert await exit_code(command) == 0
        assert gate.with_suffix(".starts").read_text() == "x"


async def test_a_reply_that_starts_a_graph_again_stays_until_it_ends(idle_desk, terminal, tmp_path):
    first = await begun(idle_desk, terminal, gate := tmp_path / "gate")
    first.kill()
    (run_id,) = await idle_desk.runs.matching(RunQuery())
    async with idle_desk.driving([run_id]):
        run = await run_when(idle_desk, run_id, lambda run: run.needs_reply)
    gate.touch()
    assert terminal.json("reply", run.last_message_id, "start-again")["status"] == "completed"
