from datetime import UTC, datetime, timedelta

import pytest

from dsdesk.model.run import RunQuery
from tests.desk.past import add_past
from tests.support import chain_job, draft_for


@pytest.mark.parametrize(
    ("sort", "ascending"), [("started", [1, 2, 3]), ("name", [3, 1, 2]), ("connection", [2, 1, 3])]
)
async def test_runs_sort_both_ways_without_regard_to_case(idle_desk, connection, sim, sort, ascending):
    await idle_desk.connections.save(draft_for(sim, name="qa"), {})
    for day, (name, on) in enumerate((("b", "Test"), ("C", "qa"), ("A", "Test"))):
        await add_past(
            idle_desk, datetime(2027, 1, 1, tzinfo=UTC) + timedelta(day), job=chain_job(name, connection=on)
        )
    assert await idle_desk.runs.matching(RunQuery(sort=sort, descending=False)) == ascending
    assert await idle_desk.runs.matching(RunQuery(sort=sort), 2) == ascending[:0:-1]
