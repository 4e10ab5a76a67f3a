import signal
import subprocess

import pytest

from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.run import RunStatus
from tests import lookups, workflows
from tests.bw import scenes
from tests.dataflow.graphs import NAME, Graphs, drawn, loader, node, script, tap, writer
from tests.lookups import service
from tests.sql.rig import counting
from tests.support import Terminal, ended, run_when, until

__all__ = ["service"]


@pytest.fixture
async def bw(desk, monkeypatch):
    async with scenes.connected(desk, warehouse := scenes.warehouse(), monkeypatch):
        yield warehouse


def hub(*nodes, links):
    reader = node("hub", own.OPEN_HUB_READER, connection="BW", destination="ZOH", requestId="${request}")
    return drawn([reader, *nodes], links)


def lookup(count, *others, links=""):
    query = node(
        "query", own.SQL_READER, connection="ERP", sql=f"{counting(count, 'n AS id')} WHERE n <= {count}"
    )
    send = node("send", own.LOOKUP_WRITER, connection="Helix", dataSource="Vendors", fields="id, Id")
    return drawn([query, send, *others], links or "query.out send.in")


async def test_a_request_turns_green_only_once_its_rows_are_stored(graphs, bw, dwh, tmp_path):
    made = bw.extract("ZOH")
    request = str(made.id)
    await graphs.completes(hub(tap(), links="hub.out tap.in"), request=request)
    assert "which orders lacks" in await graphs.fails(hub(loader(), links="hub.out load.in"), request=request)
    assert not made.status
    to_file = hub(
        node("csv", own.CSV_FORMATTER), writer(tmp_path / "a.csv"), links="hub.out csv.in, csv.out write.file"
    )
    await graphs.completes(to_file, request=request)
    assert (scenes.keys_in(tmp_path / "a.csv"), made.status) == (scenes.KEYS, "G")
    assert "would be doubled" in await graphs.fails(to_file, request=request)


async def test_a_lookup_is_filled_only_by_a_graph_that_succeeds(graphs, desk, service):
    await lookups.connect(desk, service.url)
    await graphs.completes(lookup(250))
    assert lookups.ids_in(service) == list(range(1, 251))
    assert "was not cleared" in await graphs.fails(lookup(0))
    assert graphs.run.failure.cause.endswith("Nothing was changed.")
    late = script("late", "api.set_port_callback('in', lambda _: 1 / 0)", "in")
    assert "ZeroDivision" in await graphs.fails(
        lookup(3, late, links="query.out send.in, send.result late.in")
    )
    assert len(lookups.ids_in(service)) == 250


async def test_a_workflow_runs_the_graph_as_it_stood_at_submission(idle_desk, tmp_path):
    def saying(content):
        nodes = [
            node("go", sap.CONSTANT, content=content),
            node("file", sap.TO_FILE),
            writer(tmp_path / "a.txt"),
        ]
        return drawn(nodes, "go.out file.in, file.file write.file")

    graphs = Graphs(idle_desk)
    await graphs.save(saying("first ${word}"))
    task = "graph", {"graph": NAME, "substitutions": {"word": "${WORD}"}}
    run_id = await workflows.start(
        idle_desk, workflows.flow("start > A", parameters={"WORD": ""}, A=task), WORD="night"
    )
    await graphs.save(saying("second"))
    async with idle_desk.driving():
        assert (await ended(idle_desk, run_id)).status is RunStatus.COMPLETED
    assert (tmp_path / "a.txt").read_text() == "first night"


async def test_a_script_dies_with_dsdesk_and_is_not_run_again_unasked(idle_desk, tmp_path):
    code = """
        import os, re
        api.send("out", str(os.getpid()))
        if not os.path.exists("began"):
            open("began", "w").close()
            re.match("(a+)+$", "a" * 99 + "b")
    """
    graphs, target = Graphs(idle_desk), tmp_path / "out" / "a.txt"
    await graphs.start(
        drawn([script("s", code, outputs="out"), tap(), writer(target)], "s.out tap.in, tap.out write.file")
    )
    with Terminal() as terminal:
        driver = terminal.start("wait", graphs.id)
        pid = int((await graphs.live(lambda detail: detail.taps and detail.taps["tap"].entries))[0])
        driver.send_signal(signal.SIGKILL)
    await until(lambda: has_ended(pid))
    assert not target.parent.exists()
    async with idle_desk.driving():
        run = await run_when(idle_desk, graphs.id, lambda run: run.needs_reply)
        await idle_desk.messages.reply(run.last_message_id, "start-again", confirmed=True)
        assert (await graphs.end()).status is RunStatus.COMPLETED
    assert int(target.read_text()) != pid


def has_ended(pid):
    """Without an init process, an orphan that has ended stays listed."""
    listed = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True, check=False
    )
    return listed.stdout.strip()[:1] in ("", "Z")
