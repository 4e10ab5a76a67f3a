import pytest

from dsdesk.ui.charts.captions import caption
from tests.pipeline.conftest import cluster, connection, server
from tests.pipeline.rig import FAILS, NAME, graph
from tests.support import until

__all__ = ["cluster", "connection", "server"]


@pytest.mark.usefixtures("connection")
async def test_a_graph_is_picked_and_its_dead_operator_is_on_the_timeline(operator, desk, cluster):
    cluster.add(graph(gate="go", fails=FAILS))
    await operator.click("Submit job…")
    await operator.click("Cluster graph")
    await operator.choose("Graph", NAME)
    await operator.click("Add parameter")
    await operator.fill("Parameter name", "DAY")
    await operator.fill("Parameter value", "5")
    await operator.click("Submit")
    await operator.sees_status("Running")
    cluster.open_gate("go")
    await operator.sees(f"Operator hana1 died in {NAME}: {FAILS[1]}")
    timeline = await until(lambda: operator.runs.pane.tab.timeline)
    await until(lambda: any(FAILS[1] in caption(task, desk.clock.now()) for task in timeline.outline.rows))
    assert cluster.starts[0].substitutions == {"DAY": "5"}
