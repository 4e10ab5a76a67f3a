"""A graph is started on the simulated cluster, followed and stopped, over real HTTP."""

import pytest

from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus, State
from tests.engine.scenes import activity, question_in_time, run_in_time, with_policy
from tests.pipeline.rig import FAILS, NAME, draft_of, graph, job, running
from tests.processes.steps import act, finished, log_text, polled, reply
from tests.support import ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("connection")
ONE_EXECUTION = r"/runtime/graphs/\w+"


async def rows(desk, run_id):
    return [(task.name, task.state) for task in (await desk.runs.detail(run_id)).tasks]


async def ends_in_time(desk, run_id):
    return await run_in_time(desk, run_id, lambda run: run.status.is_final, 30)


async def test_a_graph_runs_with_its_substitutions_and_shows_each_group(desk, cluster):
    run_id = await running(desk, cluster, job(DAY="2027-01-05", CITY='Köln "Süd"'), needs=("DAY",))
    names = ["default", "read1", "enrich (1 of 2)", "python1", "enrich (2 of 2)", "python1", "load", "hana1"]
    assert await rows(desk, run_id) == [(name, State.RUNNING) for name in names]
    cluster.open_gate("go")
    run, (execution,) = await ended(desk, run_id), cluster.starts
    assert (run.status, run.log_id, run.offers) == (RunStatus.COMPLETED, execution.handle, ())
    assert execution.substitutions == {"DAY": "2027-01-05", "CITY": 'Köln "Süd"'}
    assert await rows(desk, run_id) == [(name, State.COMPLETED) for name in names]
    assert (await desk.runs.detail(run_id)).outputs["executionName"] == execution.name


async def test_a_dead_graph_names_its_operator_and_may_be_restarted(desk, cluster):
    cluster.add(graph(fails=FAILS))
    run = await finished(desk, with_policy(job(), restarts=1, restart_delay_seconds=0))
    assert run.failure.cause == f"Operator hana1 died in {NAME}: {FAILS[1]}."
    first = [("load", State.FAILED), ("hana1", State.FAILED), ("default", State.CANCELLED)]
    assert (await rows(desk, run.id))[:3] == first
    log = await desk.runs.log(run.id)
    heading, line = log.content[log.failure_offset :].decode().splitlines()[:2]
    assert heading == "== load > hana1: dead"
    assert line.endswith(f"ERROR   dead: {FAILS[1]}")
    await ended(desk, run.restarted_as)
    assert len({each.name for each in cluster.starts}) == 2


async def test_dead_is_not_the_end_for_a_group_that_restarts(desk, cluster):
    cluster.add(graph("restart", fails=FAILS, restart_seconds=1000))
    run_id = await submit(desk, job())
    await run_when(desk, run_id, lambda run: "may restart it" in run.notice and FAILS[1] in run.notice)
    cluster.graphs[NAME].restart_seconds = 0
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    log = await log_text(desk, run_id)
    assert FAILS[1] in log
    assert "Restarted 1 time" in log


@pytest.mark.parametrize("policy", ["restart", "unreadable"])
async def test_a_graph_that_the_cluster_might_restart_is_not_restarted_from_here(
    desk, cluster, server, policy
):
    if policy == "unreadable":
        server.inject("status", path="graphdescriptions", status=404, times=None)
    cluster.add(graph(policy, fails=FAILS, restart_seconds=1000))
    run_id = await submit(desk, with_policy(job(), restarts=1))
    await run_when(desk, run_id, lambda run: "may restart it" in run.notice)
    run = await ends_in_time(desk, run_id)
    assert (run.status, run.restarted_as) == (RunStatus.ERROR, None)


async def test_a_refused_start_says_why(desk, cluster):
    assert "is not in the repository" in (await finished(desk, job())).failure.cause
    cluster.add(graph(needs=("DAY",)))
    assert "no value is given for DAY" in (await finished(desk, job())).failure.cause
    assert cluster.starts == []


@pytest.mark.parametrize("fault", ["drop", "status", "garbage", "html"])
async def test_lost_answers_are_matched_by_name_among_twins_and_colleagues(desk, cluster, server, fault):
    cluster.add(graph())
    server.inject(fault, method="POST", times=2, after_effect=True)
    twins = await desk.jobs.submit([job(N="1"), job(N="2")])
    cluster.start(NAME)
    handles = {}
    for twin in twins:
        run = await ended(desk, twin.id)
        assert (run.status, run.inferred) == (RunStatus.COMPLETED, False)
        handles[run.log_id] = run.params["substitutions"]
    assert handles == {each.handle: each.substitutions for each in cluster.starts if each.substitutions}


async def test_a_start_that_never_arrived_is_asked_about_and_a_colleagues_is_not_offered(
    desk, cluster, server
):
    cluster.add(graph())
    server.inject("status", method="POST", body={"message": "no pod can be scheduled"})
    run_id = await submit(desk, job())
    await until(lambda: any(each.method == "POST" for each in server.requests))
    cluster.start(NAME)
    message = await question_in_time(desk, run_id)
    assert (message.question.items, len(cluster.starts)) == ((), 1)
    assert "no pod can be scheduled" in await activity(desk, run_id)
    await reply(desk, message, "start-again")
    assert (await ended(desk, run_id)).log_id == cluster.starts[1].handle


async def test_an_outage_or_a_gateways_404_ends_nothing(desk, cluster, server):
    run_id = await running(desk, cluster)
    for fault, status in (("status", 404), ("status", 503), ("html", 200), ("drop", 0)):
        server.inject(fault, status=status, times=None)
        await run_when(desk, run_id, lambda run: run.trouble)
        desk.clock.jump(hours=1)
        sent = len(server.requests)
        await until(lambda sent=sent: len(server.requests) > sent + 2)
        server.clear_faults()
        await run_when(desk, run_id, lambda run: not run.trouble)
    server.inject("status", path=ONE_EXECUTION, status=404, times=None)
    cluster.open_gate("go")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_garbage_collected_execution_is_no_success_and_is_not_restarted(desk, cluster):
    run_id = await running(desk, cluster, with_policy(job(), restarts=1))
    with cluster.lock:
        cluster.open_gate("go")
        cluster.collect_garbage()
    await run_when(desk, run_id, lambda run: "does not list" in run.notice)
    run = await ends_in_time(desk, run_id)
    assert (run.status, run.restarted_as) == (RunStatus.ERROR, None)
    assert "it is not known how" in run.failure.cause
    assert {state for _, state in await rows(desk, run_id)} == {State.UNKNOWN}


@pytest.mark.parametrize("status", ["Hibernating", "unknown", "paused", "stopped"])
async def test_another_status_is_shown_as_sent(desk, cluster, status):
    run_id = await running(desk, cluster)
    cluster.starts[0].overrides["status"] = status
    run = await run_when(desk, run_id, lambda run: f"the status {status}" in run.notice)
    assert (run.status, run.progress.text) == (RunStatus.RUNNING, status)
    cluster.starts[0].overrides.clear()
    await run_when(desk, run_id, lambda run: not run.notice)


async def test_unreadable_groups_do_not_hide_the_end(desk, cluster):
    run_id = await running(desk, cluster)
    cluster.starts[0].overrides["allocations"] = {"default": 1}
    await run_when(desk, run_id, lambda run: "cannot read" in run.notice)
    cluster.open_gate("go")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED
    assert {state for _, state in await rows(desk, run_id)} == {State.COMPLETED}


@pytest.mark.parametrize("is_answered", [True, False])
@pytest.mark.parametrize("discards", [True, False])
async def test_kill_stops_the_graph_once(desk, cluster, server, discards, is_answered):
    run_id, cluster.discards_on_stop = await running(desk, cluster), discards
    server.inject("drop", method="DELETE", after_effect=True, times=0 if is_answered else 1)
    await act(desk, run_id, "kill")
    run = await ended(desk, run_id)
    assert (run.status, cluster.stops) == (RunStatus.KILLED, [run.log_id])
    assert "not from here" not in run.failure.cause
    assert {state for _, state in await rows(desk, run_id)} == {
        State.UNKNOWN if discards else State.CANCELLED
    }


async def test_a_graph_is_cancelling_until_it_has_stopped(desk, cluster):
    run_id = await running(desk, cluster, stopping_seconds=1000)
    await act(desk, run_id, "kill")
    await act(desk, run_id, "kill")
    assert ((await polled(desk, run_id)).status, len(cluster.stops)) == (RunStatus.CANCELLING, 1)
    cluster.graphs[NAME].stopping_seconds = 0
    assert (await ended(desk, run_id)).status is RunStatus.KILLED


async def test_a_refused_kill_leaves_the_graph_to_complete(desk, cluster, server):
    run_id = await running(desk, cluster)
    server.inject("status", method="DELETE", status=405)
    with pytest.raises(Conflict, match="Stop it in the Modeler"):
        await act(desk, run_id, "kill")
    cluster.open_gate("go")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_kill_that_never_arrived_is_forgotten(desk, cluster, server):
    run_id = await running(desk, cluster)
    server.inject("drop", method="DELETE", times=None)
    command = await desk.runs.command(run_id, "kill")
    await until(lambda: sum(each.method == "DELETE" for each in server.requests) > 1)
    desk.clock.jump(seconds=30)
    with pytest.raises(Conflict, match="may have taken effect"):
        await desk.runs.outcome(command)
    desk.clock.jump(minutes=5)
    await polled(desk, run_id)
    assert "no sign of the request" in await activity(desk, run_id)
    cluster.open_gate("go")
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_kill_that_comes_too_late_keeps_the_result_and_the_record(idle_desk, cluster):
    desk = idle_desk
    async with desk.driving():
        run_id = await running(desk, cluster)
    cluster.open_gate("go")
    await desk.runs.command(run_id, "kill")
    async with desk.driving():
        assert ((await ended(desk, run_id)).status, cluster.stops) == (RunStatus.COMPLETED, [])


@pytest.mark.parametrize(("trust", "status"), [(False, RunStatus.KILLED), (True, RunStatus.COMPLETED)])
async def test_a_colleagues_stop_is_no_success(desk, cluster, server, connection, trust, status):
    await desk.connections.save(connection.with_values(draft_of(server, trust_completed=trust).settings), {})
    run_id = await running(desk, cluster)
    cluster.stop(cluster.starts[0].handle)
    assert (await ended(desk, run_id)).status is status


async def test_stop_watching_leaves_the_graph_alone(desk, cluster):
    run_id = await running(desk, cluster)
    await act(desk, run_id, "stop-watching")
    run = await ended(desk, run_id)
    assert (run.status, run.failure.attach_to, cluster.stops) == (RunStatus.KILLED, None, [])
