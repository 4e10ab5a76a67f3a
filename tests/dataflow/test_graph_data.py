import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.connectors.tabular.batches import Batch
from dsdesk.dataflow import attempt, channels
from dsdesk.dataflow.period import period_in
from dsdesk.dataflow.staging import Tables
from dsdesk.dataflow.table import Origin, Table
from dsdesk.desk import demo_graphs
from dsdesk.diagram.document import Node
from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.model.errors import InvalidInput
from dsdesk.model.field_mapping import Mapper, fields_in
from dsdesk.model.run import RunStatus
from tests.dataflow.graphs import drawn, loader, node, reader, script, tap, writer
from tests.sql.rig import SqliteFile, Warehouse, counting
from tests.support import ended, submit

LOAD = "read.file parse.in, parse.out load.in"


def orders(folder, count, last=""):
    rows = "".join(f"{n};Müller {n};1,5;31.01.2027\n" for n in range(count))
    (folder / "in.csv").write_text(f"id;name;amount;day\n{rows}{last}", "utf-8")
    return folder / "in.csv"


def loading(path, *others, **config):
    return [reader(path, outputBatchSize="1001"), node("parse", own.CSV_PARSER), loader(**config), *others]


async def test_converters_and_multiplexers_pass_values_on(graphs):
    nodes = [
        node("go", sap.CONSTANT, content='{"k": 1}${word} '),
        node("message", sap.TO_MESSAGE),
        node("split", sap.MULTIPLEXERS[0]),
        node("blob", sap.TO_BLOB),
        node("text", sap.TO_STRING),
        node("terminal", sap.TERMINAL, layout="%i<%m>"),
        node("tap", sap.WIRETAP, layout="%h{k} %b"),
    ]
    links = (
        "go.out message.instring, message.out split.in1, split.out1 blob.ininterface, split.out2 tap.in,"
        "blob.outbytearray text.ininterface, text.outstring terminal.in1"
    )
    await graphs.completes(drawn(nodes, links), word="süß")
    assert (graphs.shown("terminal"), graphs.shown()) == (["1<süß >"], ["1 süß "])


async def test_a_pulse_runs_until_the_terminator_and_its_display_is_bounded(graphs):
    nodes = [
        node("pulse", sap.CONSTANT, content="x" * 50_000, mode="pulse", duration="0"),
        tap(),
        node("count", sap.CONSTANT, counter=300),
        node("end", sap.TERMINATOR),
    ]
    detail = await graphs.completes(drawn(nodes, "pulse.out tap.in, tap.out count.in, count.out end.stop"))
    assert detail.taps["tap"].count >= 300
    assert sum(map(len, graphs.shown())) <= 200_000
    assert not graphs.run.notice


async def test_a_queue_holds_a_fast_sender_back_by_bytes(graphs, desk):
    slow = "import time\napi.set_port_callback('in', lambda _: time.sleep(600))"
    pulse = node("pulse", sap.CONSTANT, content="x" * 2**20, mode="pulse", duration="0")
    await graphs.start(drawn([pulse, script("slow", slow, "in")], "pulse.out slow.in"))
    most = channels.QUEUE_BYTES // 2**20
    flow = await graphs.live(
        lambda detail: detail.flows and detail.flows[0].messages > most and detail.flows[0]
    )
    assert (flow.messages, flow.waiting) == (most + 1, most)
    await graphs.kill()


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
async def test_a_csv_file_is_mapped_and_loaded(graphs, desk, tmp_path, request, kind):
    database = request.getfixturevalue("postgres") if kind == "postgresql" else SqliteFile(tmp_path / "a.db")
    dwh = await Warehouse(desk, database).connected()
    await dwh.create("id integer\nname text\namount decimal(9,2)\nday date")
    fields = "id\nname, name, ToUpper(@Value)\namount\nday"
    nodes = loading(orders(tmp_path, 5000, "5000;;;\n"), node("map", own.FIELD_MAPPER, fields=fields))
    detail = await graphs.completes(drawn(nodes, "read.file parse.in, parse.out map.in, map.out load.in"))
    assert detail.outputs["rows"] == detail.flows[2].rows == 5001
    assert (await dwh.does("activate"))["inserted"] == 5001
    assert dwh.texts("SELECT * FROM orders WHERE id >= 4999 ORDER BY id") == [
        "4999 MÜLLER 4999 1.5 2027-01-31",
        "5000 None None None",
    ]


async def test_one_bad_value_leaves_every_table_and_file_as_it_was(graphs, dwh, tmp_path):
    dwh.run("INSERT INTO orders (id) VALUES (7)")
    (target := tmp_path / "out" / "copy.csv").parent.mkdir()
    target.write_text("old")
    others = node("split", sap.MULTIPLEXERS[0]), node("format", own.CSV_FORMATTER), writer(target)
    nodes = loading(orders(tmp_path, 5000, "x;;;\n"), *others, existing="replace")
    links = (
        "read.file parse.in, parse.out split.in1, split.out1 load.in,"
        "split.out2 format.in, format.out write.file"
    )
    said = await graphs.fails(drawn(nodes, links))
    assert "Line 5,002, column id" in said
    assert "Nothing was changed" in said
    assert dwh.texts("SELECT id FROM orders") == ["7"]
    assert [each.read_text() for each in target.parent.iterdir()] == ["old"]


async def test_no_rows_do_not_empty_a_table(graphs, dwh, tmp_path):
    assert "was not emptied" in await graphs.fails(
        drawn(loading(orders(tmp_path, 0), existing="replace"), LOAD)
    )


async def test_one_sqlite_file_is_read_and_written_twice(graphs, dwh):
    dwh.run(f"INSERT INTO orders {counting(9000)}")
    dwh.run("CREATE TABLE copies (id INTEGER)")
    query = node(
        "query",
        own.SQL_READER,
        connection="DWH",
        sql="SELECT id FROM orders WHERE id > :least",
        parameters={"least": "${least}"},
    )
    nodes = [query, node("split", sap.MULTIPLEXERS[0]), loader(), loader("copy", "copies")]
    await graphs.completes(
        drawn(nodes, "query.out split.in1, split.out1 load.in, split.out2 copy.in"), least="1000"
    )
    assert dwh.texts("SELECT count(*) FROM orders UNION ALL SELECT count(*) FROM copies") == ["17000", "8000"]


async def test_a_terminator_reached_by_the_first_batch_loses_no_row(graphs, dwh, tmp_path, monkeypatch):
    monkeypatch.setattr(attempt, "GRACE_SECONDS", 0)
    nodes = loading(orders(tmp_path, 30_000), node("split", sap.MULTIPLEXERS[0]), node("end", sap.TERMINATOR))
    await graphs.completes(
        drawn(nodes, "read.file split.in1, split.out1 end.stop, split.out2 parse.in, parse.out load.in")
    )
    assert dwh.texts("SELECT count(*) FROM orders") == ["30000"]


async def test_rows_pass_through_a_script_into_a_file_that_the_graph_reads_back(graphs, tmp_path):
    change = """
        def on(table):
            for row in table.body:
                row[1] = "=" + row[1]
            api.send("out", table)
        api.set_port_callback("in", on)
    """
    nodes = [
        *loading(orders(tmp_path, 1))[:2],
        script("change", change, "in", "out"),
        node("format", own.CSV_FORMATTER, forSpreadsheet=True),
        writer(tmp_path / "out.csv"),
        node("again", sap.READ_FILE),
        tap(),
    ]
    links = "read.file parse.in, parse.out change.in, change.out format.in, format.out write.file,"
    await graphs.completes(drawn(nodes, links + "write.file again.ref, again.file tap.in"))
    expected = '\ufeffid,name,amount,day\n0,\'=Müller 0,"1,5",31.01.2027\n'
    assert (tmp_path / "out.csv").read_text("utf-8") == expected
    assert graphs.shown() == [expected.rstrip()]


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ({"mode": sap.APPEND}, {"a.txt": "oldnew"}),
        ({"mode": sap.OVERWRITE}, {"a.txt": "new"}),
        ({"mode": sap.CREATE_ONLY, "ifExist": sap.IGNORE}, {"a.txt": "old"}),
        ({"mode": sap.CREATE_ONLY, "ifExist": sap.INCREMENT}, {"a.txt": "old", "a (1).txt": "new"}),
    ],
)
async def test_write_modes(graphs, home, config, files):
    (home / "files").mkdir()
    (home / "files" / "a.txt").write_text("old")
    nodes = [node("go", sap.CONSTANT, content="new"), node("file", sap.TO_FILE), writer("a.txt", **config)]
    await graphs.completes(drawn(nodes, "go.out file.in, file.file write.file"), allow=False)
    assert {each.name: each.read_text() for each in (home / "files").iterdir()} == files


async def test_a_missing_file_fails_the_graph_unless_the_error_port_is_connected(graphs, tmp_path):
    nodes = [reader(tmp_path / "none.csv"), tap()]
    assert "There is no file" in await graphs.fails(drawn(nodes, "read.file tap.in"))
    await graphs.completes(drawn(nodes, "read.error tap.in"))
    assert "There is no file" in graphs.shown()[0]


async def test_what_cannot_run_is_named_before_the_start(graphs):
    remote = [Node(id="js", kind="com.sap.system.jsmengine"), Node(id="odd", kind="acme.odd")]
    with pytest.raises(InvalidInput, match=r"\(js\) is a JavaScript operator.*\(odd\) is acme.odd"):
        await graphs.start(drawn(remote))
    with pytest.raises(InvalidInput, match="only one instance"):
        await graphs.start(drawn([reader("a.csv")], g=("read", {"multiplicity": 2})))
    with pytest.raises(InvalidInput, match="needs a value for day"):
        await graphs.start(drawn([reader("${day}.csv")]))
    with pytest.raises(InvalidInput, match="has no substitution dya"):
        await graphs.start(drawn([reader("${day}.csv")]), dya="1")


async def test_the_demo_loads_its_orders_and_judges_readings(graphs, desk, tmp_path, monkeypatch):
    monkeypatch.setattr(demo_graphs, "_SENSOR", demo_graphs._SENSOR.replace("200ms", "1ms"))
    async with demo_graphs.in_the_demo(desk, tmp_path) as submissions:
        load, sensors = [await ended(desk, await submit(desk, each)) for each in submissions]
    assert (load.status, load.progress.text) == (RunStatus.COMPLETED, "Loaded 20,000 rows")
    assert (sensors.status, sensors.notice) == (RunStatus.COMPLETED, "")
    assert (await desk.runs.detail(sensors.id)).taps["terminal"].count >= 100


@given(st.integers(0, 99), st.integers(0, 999))
def test_periods_add_up(minutes, milliseconds):
    assert period_in(f"{minutes}m{milliseconds}ms") == pytest.approx(60 * minutes + milliseconds / 1000)


@given(
    st.sampled_from(["ToUpper(Trim(@Value))", "TrimEnd(@value)", "Trim(@Value, 'a')", "Length(@Value) + 1"]),
    st.lists(st.sampled_from([" aß ", "", "a", None, 1, True]) | st.text(max_size=3), max_size=4),
)
def test_a_whole_column_is_mapped_as_its_values_are(macro, column):
    (field,) = fields = fields_in([f"a, b, {macro}"])
    assert list(Mapper(fields, ["a"]).mapped([column * 3])) == [
        [field.macro({"value": each}) for each in column * 3]
    ]


@given(st.lists(st.none() | st.text("a\0", max_size=2), max_size=3))
def test_rows_come_back_from_disk_as_they_were(column):
    tables = Tables(io.BytesIO())
    tables.add(table := Table(["a"], Batch([column], str), Origin()))
    assert list(tables) == [table]


@pytest.mark.parametrize(("path", "copy"), [("copy.txt", "copy.txt"), ("out/", "out/source.txt")])
async def test_a_copy_goes_to_its_path_and_leaves_the_original_alone(graphs, home, path, copy):
    (files := home / "files").mkdir(exist_ok=True)
    (files / "source.txt").write_text("once")
    nodes = [reader("source.txt"), node("write", sap.WRITE_FILE, path=path, mode=sap.APPEND)]
    await graphs.completes(drawn(nodes, "read.file write.file"))
    assert [(files / name).read_text() for name in ("source.txt", copy)] == ["once", "once"]


@pytest.mark.parametrize("config", [{"mode": sap.TRIGGER}, {"mode": sap.PULSE, "counter": 5}])
async def test_a_generator_that_could_never_send_is_refused(graphs, config):
    with pytest.raises(InvalidInput, match="nothing is linked to its input"):
        await graphs.start(drawn([node("go", sap.CONSTANT, **config), tap()], "go.out tap.in"))
