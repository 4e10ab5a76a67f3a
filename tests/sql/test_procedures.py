"""Procedures in a real PostgreSQL, and flowgraphs against stand-ins for HANA's catalogue."""

import pytest

from dsdesk.connectors.control import Control
from dsdesk.connectors.sql import hana
from dsdesk.connectors.sql.backends import database_for
from dsdesk.connectors.sql.database import Use
from dsdesk.connectors.sql.login import login_for
from dsdesk.connectors.sql.names import Name
from dsdesk.model.message import KILL
from dsdesk.model.run import RunStatus
from tests.support import ended, run_when, until

SET_UP = """
CREATE TABLE done (what text);
CREATE PROCEDURE book(day date, note text, OUT total numeric, INOUT factor int DEFAULT 2) AS $$ BEGIN
    INSERT INTO done VALUES (day || ' ' || note);
    RAISE NOTICE 'Booked %', note;
    COMMIT;
    total := factor * 1.5;
END $$ LANGUAGE plpgsql;
CREATE FUNCTION twice(int) RETURNS int AS 'SELECT $1 * 2' LANGUAGE sql;
CREATE PROCEDURE broken() AS $$ BEGIN
    INSERT INTO done VALUES ('half');
    RAISE 'No stock';
END $$ LANGUAGE plpgsql;
CREATE PROCEDURE slow() AS $$ INSERT INTO done VALUES ('slow'); SELECT pg_sleep(600) $$ LANGUAGE sql;
CREATE PROCEDURE checked(level text, OUT said refcursor) AS $$ BEGIN
    INSERT INTO done VALUES (level);
    OPEN said FOR SELECT level AS severity, 'Plant 1001 is closed' AS message;
END $$ LANGUAGE plpgsql;
"""
CATALOGUE = """
CREATE SCHEMA "SYS";
CREATE TABLE "SYS"."TASKS" ("SCHEMA_NAME" text, "TASK_NAME" text,
    "PROCEDURE_SCHEMA" text, "PROCEDURE_NAME" text);
CREATE TABLE "SYS"."PROCEDURES" ("SCHEMA_NAME" text, "PROCEDURE_NAME" text);
CREATE TABLE "SYS"."SYNONYMS" ("SCHEMA_NAME" text, "SYNONYM_NAME" text,
    "OBJECT_SCHEMA" text, "OBJECT_NAME" text);
CREATE TABLE "SYS"."PROCEDURE_PARAMETERS" ("SCHEMA_NAME" text, "PROCEDURE_NAME" text, "PARAMETER_NAME" text,
    "DATA_TYPE_NAME" text, "PARAMETER_TYPE" text, "HAS_DEFAULT_VALUE" text, "POSITION" int);
INSERT INTO "SYS"."TASKS" VALUES ('public', 'demo.db::hub', 'public', 'demo.db::hub_GO'),
    ('public', 'demo.db::link', NULL, NULL), ('public', 'demo.db::gone', NULL, NULL);
INSERT INTO "SYS"."PROCEDURES" VALUES ('public', 'demo.db::hub_GO'), ('public', 'demo.db::link_SP'),
    ('public', 'demo.db::sat_SP');
INSERT INTO "SYS"."PROCEDURE_PARAMETERS"
    VALUES ('public', 'demo.db::sat_SP', 'DAY', 'DATE', 'IN', 'FALSE', 1);
INSERT INTO "SYS"."SYNONYMS" VALUES ('PUBLIC', 'SAT', 'public', 'demo.db::sat_SP');
CREATE PROCEDURE "demo.db::hub_GO"() AS $$ INSERT INTO done VALUES ('hub') $$ LANGUAGE sql;
CREATE PROCEDURE "demo.db::link_SP"() AS $$ INSERT INTO done VALUES ('link') $$ LANGUAGE sql;
"""
SLEEPING = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


@pytest.fixture(autouse=True)
def procedures(postgres):
    postgres.run(SET_UP)


async def test_a_procedure_takes_values_commits_and_gives_values_back(server):
    outputs = await server.does(
        "procedure", procName="Public.BOOK", parameters={"DAY": "2027-01-31", "note": "it's"}
    )
    assert outputs == {
        "result": "3.0",
        "values": [{"name": "total", "value": "3.0"}, {"name": "factor", "value": 2}],
    }
    assert server.run("SELECT * FROM done") == [("2027-01-31 it's",)]
    assert "Booked it's" in await server.log(1)
    assert (await server.does("procedure", procName="twice", parameters={"1": "21"}))["result"] == 42
    assert (await server.does("activate", procName="twice", parameters={"1": "2"}))["result"] == 4


async def test_what_is_wrong_is_named_and_nothing_stays(server, lite):
    for values, why in (
        ({"procName": "nope"}, "PG has no procedure nope."),
        ({"procName": "book", "parameters": {"note": "x"}}, "needs a value for day."),
        ({"procName": "book", "parameters": {"dai": "x"}}, "has no parameter dai."),
        ({"procName": "book", "parameters": {"day": "soon", "note": ""}}, 'type date: "soon"'),
        ({"procName": "broken"}, "No stock"),
        (
            {"procName": "checked", "parameters": {"level": "Error"}, "msgParam": "said"},
            "Plant 1001 is closed.",
        ),
    ):
        assert why in await server.fails("procedure", **values)
    assert server.run("SELECT * FROM done") == []
    await server.does("procedure", procName="checked", parameters={"level": "W"}, msgParam="SAID")
    assert server.run("SELECT * FROM done") == [("W",)]
    assert "has no procedures" in await lite.fails("procedure", procName="book")


async def test_kill_interrupts_a_procedure(server, desk):
    run_id = await server.submit("procedure", procName="slow")
    await until(lambda: server.run(f"SELECT 1 {SLEEPING}"))
    await desk.runs.command(run_id, KILL)
    assert (await ended(desk, run_id)).status is RunStatus.KILLED
    assert server.run(f"SELECT what FROM done UNION SELECT 'asleep' {SLEEPING}") == []


async def test_a_lost_connection_is_asked_about_and_not_repeated_unasked(server, desk):
    run_id = await server.submit("procedure", procName="slow")
    await until(lambda: server.run(f"SELECT pg_terminate_backend(pid) {SLEEPING}"))
    run = await run_when(desk, run_id, lambda run: run.needs_reply)
    assert "connection to PG was lost" in (await desk.messages.get(run.last_message_id))[0].question.summary
    server.run("CREATE OR REPLACE PROCEDURE slow() AS $$ INSERT INTO done VALUES ('again') $$ LANGUAGE sql")
    await desk.messages.reply(run.last_message_id, "start-again")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert server.run("SELECT * FROM done") == [("again",)]


async def test_a_flowgraph_is_found_through_the_catalogue(server, desk):
    assert "Only SAP HANA has them" in await server.fails("flowgraph", flowGraphName="demo.db::hub")
    server.run(CATALOGUE)
    await server.does("flowgraph", flowGraphName="demo.db::hub")
    await server.does("flowgraph", flowGraphName='public."demo.db::link"')
    assert server.run("SELECT * FROM done") == [("hub",), ("link",)]
    for name, why in {
        "gone": "with its procedure public.demo.db::gone_SP",
        "no": "has no flowgraph",
        "sat": "value for DAY",
    }.items():
        assert why in await server.fails("flowgraph", flowGraphName=f"demo.db::{name}")
    login = await login_for(desk.parts.client.session(await desk.connections.find("PG")))
    with database_for(login, Control()).opened(Use.READ) as database:
        (routine,) = hana.catalogued(database, Name(None, "sat"))
    assert (routine.name.name, [each.name for each in routine.arguments]) == ("demo.db::sat_SP", ["DAY"])
