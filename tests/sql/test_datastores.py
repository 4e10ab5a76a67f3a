"""Datastores and plain tables, alike in SQLite and PostgreSQL."""

import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdesk.connectors.sql import placeholders
from dsdesk.connectors.sql.names import Name, name_in
from dsdesk.model.errors import InvalidInput
from dsdesk.model.message import KILL
from dsdesk.model.run import RunStatus
from tests.sql.rig import ENDLESS, SqliteFile, Warehouse, counting
from tests.support import ended, run_when


def rows(*values):
    return f"WITH v(ID, Name, amount, day) AS (VALUES {', '.join(values)}) SELECT * FROM v"


async def test_activation_applies_requests_in_order_and_logs_what_changed(dwh):
    assert await dwh.create() == {"created": "yes"}
    first = rows("(1, 'a', 1.5, '2027-01-01')", "(2, 'b', 2, '2027-01-02')", "(3, NULL, 3, NULL)")
    assert await dwh.does("load-sql", sql=first) == {"rows": 3, "requestId": 1}
    assert dwh.run("SELECT * FROM orders") == []
    await dwh.does("activate")
    await dwh.does("load-sql", sql=rows("(1, 'early', 9, '2027-01-01')", "(4, 'd', 4, NULL)"))
    await dwh.does(
        "load-sql", sql=rows("(1, 'z', 8, NULL)", "(1, 'late', 7.126, NULL)", "(3, NULL, 3, NULL)")
    )
    assert await dwh.does("activate") == {
        "requests": 2,
        "rows": 5,
        "inserted": 1,
        "updated": 1,
        "requestId": 5,
    }
    assert dwh.texts("SELECT * FROM orders ORDER BY id") == [
        *("1 late 7.13 None", "2 b 2 2027-01-02", "3 None 3 None", "4 d 4 None")
    ]
    assert dwh.texts("SELECT * FROM orders_changelog WHERE dsdesk_activation = 5 ORDER BY 3") == [
        *("5 4 after 1 late 7.13 None", "5 4 before 1 a 1.5 2027-01-01", "5 3 new 4 d 4 None")
    ]
    assert dwh.run("SELECT * FROM orders_inbound") == []
    assert (await dwh.does("activate"))["requests"] == 0


async def test_creating_again_changes_nothing_and_names_a_difference(dwh):
    await asyncio.gather(dwh.create(), dwh.create())
    await dwh.does("load-sql", sql=counting(2))
    assert await dwh.create(dataStoreName="ORDERS") == {"created": "no"}
    assert len(dwh.run("SELECT * FROM orders_inbound")) == 2
    why = await dwh.fails("create-datastore", columns="id integer, name date, city text", key="id")
    assert "it has name text(10), it lacks city, it also has amount" in why
    dwh.run("CREATE TABLE mine (x int)")
    assert "has a table mine already" in await dwh.fails(
        "create-datastore", dataStoreName="mine", columns="x int", key="x"
    )


async def test_names_stay_names(dwh):
    name = "demo.db::o'; --%s ?"
    await dwh.create('"a""b %s :c" text\nselect integer\nvalues text', "select", dataStoreName=name)
    for text in ("old", "x'); DROP TABLE t; --"):
        query = """SELECT :v AS "a""b %s :c", 1 AS "select", '50% :x;' AS "values"; -- done"""
        await dwh.does("load-sql", dataStoreName=name, sql=query, parameters={"V": text})
        await dwh.does("activate", dataStoreName=name)
    assert dwh.run(f'SELECT * FROM "{name}"') == [(text, 1, "50% :x;")]


async def test_awkward_text_arrives_unchanged_and_in_order(dwh, web):
    dwh.run("CREATE TABLE notes (id integer, note text)")
    notes = dict.fromkeys(range(12_500), "plain") | {1: None, 5000: "a\tb\r\n\\N", 12_400: "\\."}
    lines = (f'{number},"{note or ""}"\n' for number, note in notes.items())
    web.files["notes"] = ("id,note\n" + "".join(lines)).encode()
    await dwh.does("load-url", dataStoreName="notes", url=f"{web.url}/notes")
    assert dwh.run("SELECT * FROM notes") == list(notes.items())


async def test_a_load_is_all_or_nothing_and_says_what_is_wrong(dwh):
    await dwh.create()
    late = counting(
        9000, "n AS id, 'x' AS name, CASE n WHEN 8500 THEN 'many' ELSE '1' END AS amount, NULL AS day"
    )
    for query, why in {
        late: "Row 8,500, column amount: 'many' is not a number.",
        rows("(NULL, 'a', 1, NULL)"): "Row 1, column id: the value is empty",
        rows("(1, 'far too long', 1, NULL)"): "longer than 10 characters",
        "SELECT 1 AS id, 2 AS nome, 3 AS day": "lacks name, amount, and has nome, which orders lacks.",
        "SELECT * FROM nowhere": "nowhere",
        "DELETE FROM orders_requests RETURNING *": "DWH says",
    }.items():
        assert why in await dwh.fails("load-sql", sql=query)
    assert dwh.run("SELECT count(*) FROM orders_inbound") == [(0,)]
    assert dwh.run("SELECT request_id FROM orders_requests") == [(0,)]
    assert "Its datastores are orders." in await dwh.fails("load-sql", dataStoreName="oders", sql=late)
    assert "part of a datastore" in await dwh.fails("load-sql", dataStoreName="orders_inbound", sql=late)


async def test_a_failed_activation_leaves_its_requests_open(dwh):
    await dwh.create()
    dwh.run("CREATE UNIQUE INDEX one_name ON orders (name)")
    await dwh.does("load-sql", sql=counting(2))
    assert "unique" in (await dwh.fails("activate")).lower()
    assert dwh.run("SELECT * FROM orders_changelog") == []
    dwh.run("DROP INDEX one_name")
    assert (await dwh.does("activate"))["inserted"] == 2
    await dwh.does("load-sql", sql=counting(2))
    dwh.run("DELETE FROM orders_inbound WHERE id = 1")
    assert "loaded 2 rows, but its inbound table holds 1" in await dwh.fails("activate")


async def test_a_plain_table_is_appended_to_even_from_itself(dwh):
    dwh.run("CREATE TABLE plain (id integer NOT NULL, note text DEFAULT 'none')")
    load = {"dataStoreName": "Plain", "otherColumns": "ignore"}
    assert await dwh.does("load-sql", sql=counting(5000), **load) == {"rows": 5000, "requestId": None}
    await dwh.does("load-sql", sql="SELECT * FROM plain", **load)
    assert dwh.run("SELECT count(*), min(note) FROM plain") == [(10_000, "none")]
    assert "lacks id" in await dwh.fails("load-sql", sql="SELECT 'a' AS note", **load)


async def test_kill_interrupts_a_statement_and_frees_the_datastore(dwh, desk):
    await dwh.create()
    run_id = await dwh.submit("load-sql", sql=ENDLESS)
    await run_when(desk, run_id, lambda run: "first rows" in run.progress.text)
    await desk.runs.command(run_id, KILL)
    run = await ended(desk, run_id)
    assert (run.status, run.failure.cause.endswith("Nothing was changed.")) == (RunStatus.KILLED, True)
    assert await dwh.does("load-sql", sql=counting(1)) == {"rows": 1, "requestId": 1}


async def test_values_keep_their_meaning_between_databases(lite, server):
    columns = "id integer\nat timestamp\nday date\nok boolean\nx float\nd decimal(12,4)\nj text"
    await lite.create(columns)
    server.run("CREATE SCHEMA dw")
    await server.create(columns, dataStoreName="DW.orders")
    query = """SELECT 1 AS id, timestamptz '2027-01-31 12:00:00.5+02' AS at, :day::date AS day, true AS ok,
        0.1::float8 + 0.2 AS x, 12.3400 AS d, '{"a": [1]}'::jsonb AS j"""
    await lite.does("load-sql", source="PG", sql=query, parameters={"day": "2027-02-01"})
    await lite.does("activate")
    await server.does("load-sql", dataStoreName="dw.orders", source="DWH", sql="SELECT * FROM orders")
    await server.does("activate", dataStoreName="dw.orders")
    assert [str(cell) for cell in server.run("SELECT * FROM dw.orders")[0]] == [
        *(
            "1",
            "2027-01-31 10:00:00.500000",
            "2027-02-01",
            "True",
            "0.30000000000000004",
            "12.3400",
            '{"a": [1]}',
        )
    ]


async def test_jobs_that_cross_between_two_files_all_complete(lite, desk, tmp_path):
    other = await Warehouse(desk, SqliteFile(tmp_path / "other.db"), "Other").connected()
    await Warehouse(desk, lite.database, "Alias").connected()
    for each in (lite, other):
        await each.create()
        await each.does("load-sql", sql=counting(5000))
        await each.does("activate")
    with_sources = [(lite, "Other"), (other, "DWH"), (lite, "Alias"), (lite, "")] * 2
    await asyncio.gather(
        *(each.does("load-sql", source=source, sql="SELECT * FROM orders") for each, source in with_sources)
    )
    assert lite.run("SELECT count(*), count(DISTINCT dsdesk_request) FROM orders_inbound") == [(30_000, 6)]


async def test_a_file_that_another_program_has_locked_is_waited_for(lite, desk):
    await lite.create()
    holder = lite.database.connect()
    holder.execute("BEGIN EXCLUSIVE")
    run_id = await lite.submit("load-sql", sql=counting(1))
    await run_when(desk, run_id, lambda run: "another program" in run.progress.text)
    holder.close()
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_an_ndso_is_not_written_to(lite):
    lite.run('CREATE TABLE "demo::ds.operationHistory" (x)')
    values = {"dataStoreName": "demo::ds"}
    assert "only SAP's own code" in await lite.fails("load-sql", sql="SELECT 1", inboundTable="q", **values)
    assert "Name the procedure" in await lite.fails("activate", **values)


@pytest.mark.parametrize(
    ("kind", "values", "why"),
    [
        ("load-sql", {"sql": "SELECT :a"}, "uses :a, which has no value"),
        ("load-sql", {"sql": "SELECT ':a'", "parameters": {"a": "1"}}, "does not use a"),
        ("load-sql", {"sql": "SELECT 1; DROP TABLE t"}, "more than one statement"),
        ("create-datastore", {"columns": "id number", "key": "id"}, "cannot be 'id number'"),
        ("create-datastore", {"columns": "id int", "key": "no"}, "key no is not among"),
        ("create-datastore", {"columns": "id int, ID text", "key": "id"}, "id twice"),
        ("create-datastore", {"columns": "id decimal", "key": "id"}, "Give its digits"),
        ("load-url", {"url": "http://files.invalid/a.csv"}, "not HTTPS"),
    ],
)
async def test_bad_values_are_refused_at_submission(lite, kind, values, why):
    with pytest.raises(InvalidInput, match=why):
        await lite.submit(kind, **values)


@given(st.text(), st.sampled_from(["?", "%s"]))
def test_nothing_within_a_string_is_a_parameter(text, mark):
    literal = "'" + text.replace("'", "''") + "'"
    query, values = placeholders.bound(f"SELECT {literal}, :a::int;", {"a": text}, mark)
    assert (query % "?" if mark == "%s" else query, values) == (f"SELECT {literal}, ?::int", [text])


@given(st.tuples(*[st.text(st.characters(categories=["L", "P", "S"]), min_size=1)] * 2))
def test_a_quoted_name_reads_back(parts):
    assert name_in(Name(*parts).sql) == parts
