import os
import sys

import pytest

from dsdesk.dataflow.script import process
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.run import State, Tap
from tests.connectors.real_parts import gnome_keyring
from tests.dataflow.graphs import drawn, loader, node, script, tap, writer
from tests.support import SECRET_VARIABLE

RESTART = {"restartPolicy": "restart"}
CRASHES_ONCE = """
    import os
    def on(value):
        if value == 3 and not os.path.exists("crashed"):
            open("crashed", "w").close()
            os._exit(9)
        api.send("out", SHAPE)
    api.set_port_callback("in", on)
"""


def counter(count, key="source"):
    return script(key, f"for n in range({count}): api.send('out', n)", outputs="out")


async def test_the_api_joins_ports_and_keeps_the_order_of_its_phases(graphs):
    source = """
        api.add_generator(lambda: api.send("a", "x"))
        api.add_generator(lambda: api.send("b", api.Message(b"y", {"k": 1})))
    """
    join = """
        import os
        print("printed"); api.logger.warn("logged %s", 1)
        api.set_port_callback(["a", "b"], lambda a, b: api.send("out", f"{a} {b.body} {b.attributes}"))
        api.add_shutdown_handler(lambda: api.send("out", f"{api.config.word} {api.is_outport_connected}"))
        api.send("out", "${word} " + str(os.environ.get(api.config.variable)))
    """
    nodes = [
        script("source", source, outputs="a:string b:message"),
        script("join", join, "a:string b:message", "out idle", word="${w}", variable=SECRET_VARIABLE),
        tap(),
    ]
    detail = await graphs.completes(drawn(nodes, "source.a join.a, source.b join.b, join.out tap.in"), w="hi")
    assert graphs.shown() == ["${word} None", "x b'y' {'k': 1}", "hi {'out': True, 'idle': False}"]
    assert [flow.messages for flow in detail.flows] == [1, 1, 3]
    assert set(detail.node_states.values()) == {State.COMPLETED}
    assert "printed" in graphs.log
    assert "logged 1" in graphs.log


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("\n\ndef f():\n    1 / 0\napi.add_timer('1s', f)", "Line 2 of the script: ZeroDivisionError"),
        ("x = 1\nif x", "Line 2 of the script: SyntaxError"),
        ("api.send('nowhere', 1)", "Line 1 of the script: ValueError: There is no output port 'nowhere'"),
        ("api.send('out', 'x' * 11 * 2**20)", "larger than 10 MB"),
        ("x = 1\napi.logger.fatal('enough')", "Line 2 of the script: RuntimeError: enough"),
        ("import os; os._exit(7)", "ended with exit code 7"),
    ],
)
async def test_a_crash_leaves_the_graph_dead_and_says_where(graphs, code, said):
    assert said in await graphs.fails(drawn([script("s", code, outputs="out"), tap()], "s.out tap.in"))
    assert graphs.detail.node_states == {"s": State.FAILED, "tap": State.CANCELLED}
    assert "What scripts have done themselves stays" in graphs.run.failure.cause


async def test_objects_pass_between_scripts_without_being_built_in_dsdesk(graphs, tmp_path):
    source = """
        import collections, fractions
        api.send("out", collections.OrderedDict(half=fractions.Fraction(1, 2), big=bytes(9 * 2**20)))
    """
    double = "api.set_port_callback('in', lambda v: api.send('out', str(v['half'] * 2) + str(len(v['big']))))"
    nodes = [
        script("source", source, outputs="out"),
        tap("first"),
        script("double", double, "in", "out"),
        tap(),
    ]
    await graphs.completes(drawn(nodes, "source.out first.in, first.out double.in, double.out tap.in"))
    assert "<Fraction>" in graphs.shown("first")[0]
    assert graphs.shown() == [f"1{9 * 2**20}"]


async def test_each_message_goes_to_one_instance_of_a_group(graphs):
    work = """
        api.send("out", f"began {api.multiplicity_index} of {api.multiplicity}")
        api.set_port_callback("in", lambda n: api.send("out", n))
    """
    nodes = [counter(50), script("work", work, "in", "out"), tap()]
    await graphs.completes(
        drawn(nodes, "source.out work.in, work.out tap.in", g=("work", {"multiplicity": 2}))
    )
    assert sorted(graphs.shown()) == sorted(["began 0 of 2", "began 1 of 2", *map(str, range(50))])


async def test_a_script_restarts_in_place_and_what_was_in_flight_is_reported(graphs):
    nodes = [counter(6), script("work", CRASHES_ONCE.replace("SHAPE", "value"), "in", "out"), tap()]
    await graphs.completes(drawn(nodes, "source.out work.in, work.out tap.in", g=("work", RESTART)))
    assert graphs.shown() == list("01245")
    assert "lost what was in flight: '3' at port in" in graphs.run.notice
    assert (
        graphs.log.index("Status dead")
        < graphs.log.index("Status pending")
        < graphs.log.index("Status running")
    )


async def test_before_a_writer_a_restart_neither_loses_nor_doubles_rows(graphs, dwh):
    nodes = [
        counter(6),
        script("work", CRASHES_ONCE.replace("SHAPE", "[{'id': value}]"), "in", "out"),
        loader(),
    ]
    await graphs.completes(drawn(nodes, "source.out work.in, work.out load.in", g=("work", RESTART)))
    assert dwh.texts("SELECT id FROM orders") == list("012345")
    assert "crashed with '3' at port in in flight" in graphs.run.notice


async def test_restarts_are_capped_and_take_the_groups_other_scripts_along(graphs):
    nodes = [script("bad", "1 / 0"), script("mate", "api.add_timer('1h', lambda: None)")]
    assert "restarted 3 times" in await graphs.fails(drawn(nodes, g=("bad mate", RESTART)))
    assert graphs.log.count("Status pending") == 3
    assert "(mate) was restarted" in graphs.log


@pytest.mark.parametrize(("first", "waits"), [("", "waits for"), ("range(500)", "waits to send to")])
async def test_a_deadlock_is_reported_even_beside_a_pulse(graphs, first, waits):
    echo = "api.set_port_callback('in', lambda n: api.send('out', n))"
    nodes = [
        script("a", f"for n in {first or '()'}: api.send('out', n)\n{echo}", "in", "out"),
        script("b", echo, "in", "out"),
        node("pulse", sap.CONSTANT, mode="pulse", duration="10ms"),
        tap(),
    ]
    said = await graphs.fails(drawn(nodes, "a.out b.in, b.out a.in, pulse.out tap.in"))
    assert "deadlocked" in said
    assert f"(a) {waits} port" in said
    assert f"(b) {waits} port" in said
    assert "pulse" not in said


async def test_a_slow_cycle_is_no_deadlock_and_ends_when_it_has_run_dry(graphs):
    step = """
        import time
        def on(n):
            time.sleep(0.15)
            api.send("again" if n < 3 else "out", n + 1)
        api.set_port_callback("in", on)
    """
    nodes = [counter(1), node("mux", sap.MULTIPLEXERS[4]), script("step", step, "in", "again out"), tap()]
    await graphs.completes(
        drawn(nodes, "source.out mux.in1, mux.out1 step.in, step.again mux.in2, step.out tap.in")
    )
    assert graphs.shown() == ["4"]


async def test_messages_that_a_script_never_reads_keep_a_writer_from_committing(graphs, dwh):
    nodes = [counter(3), script("deaf", "api.send('out', [{'id': 1}])", "in", "out"), loader()]
    assert "never read 3 messages" in await graphs.fails(drawn(nodes, "source.out deaf.in, deaf.out load.in"))
    assert not dwh.run("SELECT * FROM orders")


@pytest.mark.parametrize(
    "code",
    [
        "import time\nwhile True:\n    api.send('out', 'x'); time.sleep(0.01)",
        "import time\napi.send('out', 'x'); time.sleep(600)",
    ],
)
async def test_a_terminator_ends_an_endless_script_and_says_so(graphs, tmp_path, code):
    nodes = [
        script("s", code, outputs="out"),
        writer(tmp_path / "out.txt", mode=sap.APPEND),
        script("enough", "api.set_port_callback('in', lambda _: api.send('out', 1))", "in", "out"),
        node("end", sap.TERMINATOR),
    ]
    links = "s.out write.file, write.file enough.in, enough.out end.stop"
    detail = await graphs.completes(drawn(nodes, links))
    assert (tmp_path / "out.txt").read_text() == "x" * detail.flows[0].messages
    assert "writers have only what it had sent" in graphs.run.notice


@pytest.mark.parametrize(
    "links",
    [
        "s.out write.file, write.file both.in1, both.out1 end.stop",
        "s.out both.in1, both.out1 write.file, both.out2 end.stop",
    ],
)
async def test_a_slow_script_is_written_whole_though_its_first_message_ends_the_graph(
    graphs, tmp_path, links
):
    nodes = [
        script(
            "s", "import time\napi.send('out', 'a'); time.sleep(0.7); api.send('out', 'b')", outputs="out"
        ),
        writer(tmp_path / "out.txt", mode=sap.APPEND),
        node("both", sap.MULTIPLEXERS[0]),
        node("end", sap.TERMINATOR),
    ]
    await graphs.completes(drawn(nodes, links))
    assert (tmp_path / "out.txt").read_text() == "ab"
    assert not graphs.run.notice


async def test_a_password_that_a_script_prints_sends_or_raises_is_not_stored(graphs, monkeypatch):
    first = "print(api.config); api.logger.info(api.config.password); api.send('out', api.config.password)"
    second = "def fail(text): raise ValueError(f'No login with {text}')\napi.set_port_callback('in', fail)"
    nodes = [script("s", first, outputs="out", password="it's\\hunter2"), tap(), script("t", second, "in")]
    with gnome_keyring(monkeypatch):
        assert "No login with ***" in await graphs.fails(drawn(nodes, "s.out tap.in, tap.out t.in"))
    assert graphs.shown() == ["***"]
    assert "hunter2" not in f"{graphs.log} {graphs.run!r} {graphs.detail!r}"


async def test_timers_and_threads_keep_a_graph_alive_until_they_are_done(graphs):
    code = """
        import threading, time
        from concurrent.futures import ThreadPoolExecutor
        pool, ticks = ThreadPoolExecutor(), []
        def later():
            time.sleep(0.3)
            pool.submit(api.send, "out", "thread").result()
        def tick():
            ticks.append(1)
            if len(ticks) == 3:
                api.remove_timer(tick)
                api.send("out", "timer")
                threading.Thread(target=later, daemon=True).start()
        api.set_port_callback("in", lambda _: api.add_timer("50ms", tick))
    """
    nodes = [node("go", sap.CONSTANT), script("s", code, "in", "out"), tap()]
    await graphs.completes(drawn(nodes, "go.out s.in, s.out tap.in"))
    assert graphs.shown() == ["timer", "thread"]


async def test_a_kill_ends_the_script_and_leaves_no_file(graphs, desk, tmp_path):
    code = "import os\napi.send('out', str(os.getpid()))\nwhile True: pass"
    nodes = [script("s", code, outputs="out"), tap(), writer(tmp_path / "out" / "x.txt")]
    await graphs.start(drawn(nodes, "s.out tap.in, tap.out write.file"))
    pid = int((await graphs.live(lambda detail: detail.taps.get("tap", Tap()).entries))[0])
    await graphs.kill()
    assert not (tmp_path / "out").exists()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_the_command_itself_can_host_a_script_as_a_packaged_build_must(graphs, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    arguments = process.command()[1:]
    monkeypatch.delattr(sys, "frozen")
    monkeypatch.setattr(process, "command", lambda: [sys.executable, "-m", "dsdesk", *arguments])
    await graphs.completes(drawn([counter(2), tap()], "source.out tap.in"))
    assert graphs.shown() == ["0", "1"]
