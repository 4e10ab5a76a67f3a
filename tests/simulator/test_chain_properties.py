import contextlib
from collections import Counter

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from dsdesk.simulator.datasphere import Refusal, Task, Tenant, log_json

tasks = st.builds(
    Task,
    name=st.just("V"),
    seconds=st.integers(0, 3),
    fails=st.sampled_from([None, "broken"]),
    failing_attempts=st.integers(1, 2),
    auto_retries=st.integers(0, 1),
    ignore_error=st.booleans(),
    uninterruptible=st.booleans(),
)
stages = st.lists(st.lists(tasks, min_size=1, max_size=3), max_size=3)
moves = st.lists(st.tuples(st.integers(0, 4), st.sampled_from(["cancel", "retry"])), max_size=5)


def play(outer, inner, operator_moves, poll):
    """Make the moves, then retry until the chain completes. Return every log it left."""
    now = 0
    tenant = Tenant(lambda: now)
    tenant.add_chain("S", "Inner", inner)
    tenant.add_chain("S", "TC", [*outer[:1], Task("Inner", chain=True), *outer[1:]])
    log_id = tenant.start_chain("S", "TC")
    for wait, move in [*operator_moves, *[(40, "retry")] * 16]:
        for _ in range(wait):
            now += 1
            if poll:
                tenant.log_status(log_id)
        with tenant.at_present(), contextlib.suppress(Refusal):
            if move == "cancel":
                tenant.chains.cancel("S", log_id, "Operator")
            else:
                tenant.chains.retry("S", "TC")
    assert tenant.log_status(log_id) == "COMPLETED"
    logs = [log for name in ("TC", "Inner", "V") for log in tenant.estate.logs.history("S", name)]
    return [log_json.details(log, extended=True, list_waiting_tasks=False) for log in logs]


@seed(1)
@settings(max_examples=60, deadline=None, database=None)
@given(stages, stages, moves)
def test_any_run_ends_the_same_however_it_is_polled_and_repeats_no_finished_task(
    outer, inner, operator_moves
):
    logs = play(outer, inner, operator_moves, poll=False)
    assert logs == play(outer, inner, operator_moves, poll=True)
    assert all(log["status"] != "RUNNING" for log in logs)
    successes = Counter(
        (log["objectId"], child["nodeId"])
        for log in logs
        for child in log["children"]
        if child["status"] == "COMPLETED"
    )
    assert set(successes.values()) == {1}
