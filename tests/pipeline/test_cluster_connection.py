"""The connection's form, its test, the picker, and the commands."""

import pytest

from dsdesk.desk import demo_pipeline
from dsdesk.model.connection import CheckResult
from dsdesk.model.connection_kinds import cleaned
from dsdesk.model.errors import InvalidInput
from dsdesk.model.pipeline_connection import login_name
from dsdesk.processes.pipeline.definition import GRAPH
from dsdesk.simulator.pipeline import USER, Graph
from tests.pipeline.rig import FAILS, PASSWORD_VARIABLE, RUN_GRAPH, draft_of, graph, job
from tests.processes.steps import finished
from tests.support import run_when, submit


async def problems(desk, connection):
    checks = [check async for check in desk.connections.test(connection)]
    return [
        (each.step, each.text) for each in checks if each.result in (CheckResult.FAILED, CheckResult.WARNING)
    ]


def passwords_sent(server):
    return sum("Authorization" in each.headers for each in server.requests)


def test_a_user_may_be_pasted_with_its_tenant(server):
    assert login_name(cleaned(draft_of(server, tenant=" acme ", user="acme\\ann"))) == "acme\\ann"
    for settings in ({"user": "other\\ann"}, {"user": "a:b"}, {"user": "default\\"}, {"tenant": "a\\b"}):
        with pytest.raises(InvalidInput, match="the name alone"):
            cleaned(draft_of(server, **settings))


async def test_a_sound_connection_passes_and_offers_its_graphs(desk, cluster, connection):
    cluster.add(Graph("z.last"))
    cluster.add(Graph("a.first", description="Two\nlines"))
    assert await problems(desk, connection) == []
    offered = await desk.jobs.offered("cluster-graph", GRAPH, connection, "")
    assert [(each.name, each.remark) for each in offered] == [("a.first", "Two lines"), ("z.last", "")]


@pytest.mark.parametrize(
    ("fault", "step", "text"),
    [
        ({"kind": "status", "status": 404}, "service", "has no pipeline engine"),
        ({"kind": "status", "status": 503}, "service", "HTTP 503"),
        ({"kind": "html"}, "sign-in", "a web page instead of data"),
        ({"kind": "status", "status": 403}, "sign-in", "refused to list its executions"),
        ({"kind": "status", "status": 403, "path": "repository"}, "graphs", "refused to list its graphs"),
    ],
)
async def test_the_test_names_the_step_that_fails(desk, server, connection, fault, step, text):
    server.inject(times=None, **fault)
    ((failed, said),) = await problems(desk, connection)
    assert failed == step
    assert text in said
    assert bool(passwords_sent(server)) == (step != "service")


async def test_a_wrong_password_is_sent_once_and_starts_nothing(desk, cluster, server, connection):
    cluster.add(graph())
    cluster.password = "changed"
    for _ in range(2):
        assert "rejected the user default\\loader" in (await finished(desk, job())).failure.cause
    assert (passwords_sent(server), cluster.starts) == (1, [])
    assert [step for step, _ in await problems(desk, connection)] == ["sign-in"]


def test_the_commands_add_a_connection_and_run_a_graph(terminal, cluster, server):
    cluster.add(graph(fails=FAILS))
    options = ("--url", server.url, "--tenant", "default", "--user", USER, "--secret-env", PASSWORD_VARIABLE)
    terminal("connection", "add", "data-intelligence", "DI", *options)
    run = terminal.json(*RUN_GRAPH, "--input", "WHERE=a=1", code=1)
    assert (run["status"], run["outputs"]["logId"]) == ("error", cluster.starts[0].handle)
    assert {row["name"] for row in run["outputs"]["taskSummary"] if row["status"] == "dead"} == {
        "load",
        "hana1",
    }
    assert cluster.starts[0].substitutions == {"WHERE": "a=1"}


async def test_the_demos_template_starts_its_graph(desk, tmp_path):
    async with demo_pipeline.in_the_demo(desk, tmp_path) as (template,):
        run_id = await submit(desk, desk.templates.submissions([template], {})[0])
        await run_when(desk, run_id, lambda run: run.progress.text == "pending")
