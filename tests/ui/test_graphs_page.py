import json

from PySide6.QtCore import QPointF

from dsdesk.ui.pages.graphs.page import GraphsPage
from tests.graph_files import PYTHON, TERMINAL, TO_MESSAGE, exported, graph_file, imported, tapped
from tests.support import until
from tests.ui.drawing import SHIFT, Hand, activate


async def listing(operator, drawing=None):
    await operator.click("Graphs")
    page = operator.window.findChild(GraphsPage)
    if drawing:
        await until(lambda: page.listing.chosen == drawing)
    return page


async def open_editor(operator, drawing=None):
    page = await listing(operator, drawing)
    await operator.click("Edit" if drawing else "New graph")
    bench = await until(lambda: page.bench and page.bench.isVisible() and page.bench)
    await until(lambda: bench.session.is_checked)
    await activate(operator)
    return bench, Hand(bench.editor.canvas)


async def saved_file(operator, desk, bench):
    await operator.click("Save")
    await until(lambda: not bench.session.is_unsaved)
    return exported(desk, await desk.graphs.get(bench.session.stored.id))


async def test_draw_a_graph_with_a_script_and_run_it(operator, desk):
    bench, hand = await open_editor(operator)
    for name in ("python3 operator", "wiretap"):
        bench.editor.find_in_the_palette()
        hand.write(name)
        hand.press("Return")
    await hand.pick("Python3 Operator", "Add port…")
    await operator.sees("Add a port")
    await operator.fill("Name", "out")
    await operator.choose("Direction", "Output")
    await operator.click("Add")
    await until(lambda: hand.item("Python3 Operator").face.outputs)
    await activate(operator)
    bench.editor.canvas.fit()
    hand.drag(hand.port("Python3 Operator", "out"), hand.port("Wiretap", "in", is_output=False))
    await hand.pick("Python3 Operator", "Edit script…")
    code = await operator.find("Script")
    operator.qtbot.keyClicks(code, "def go():\rapi.send('out', 'hello')\r")
    operator.qtbot.keyClick(code, "\t", SHIFT)
    await operator.click("Cancel")
    await operator.click("Go back")
    assert code.text().startswith("def go():\n    api.send('out', 'hello')\n")
    code.setPlainText("api.add_generator(lambda: api.send('out', 'hello'))")
    await operator.click("Apply")
    await until(lambda: "hello" in hand.item("Python3 Operator").node.config.get("script", ""))
    await activate(operator)
    await operator.click("Run…")
    await operator.sees("Save the graph as")
    await operator.fill("Name", "com.acme.loads.hello")
    await operator.click("Save")
    await operator.click("Submit")
    await until(lambda: operator.runs and operator.runs.pane.run)
    tab = await operator.tab("Graph")
    await until(lambda: "hello" in tab.tap.toPlainText())
    await until(lambda: list(tab.canvas.scene.traffic.values()) == ["1"])


async def test_looking_at_everything_changes_nothing(operator, desk, samples):
    path = samples / "graphs/hive-group.graph.json"
    page = await listing(operator)
    await operator.click("Import…")
    await operator.name_file(path)
    await operator.click("Import")
    bench, hand = await open_editor(operator, await until(lambda: page.listing.chosen))
    for label in hand.labels[::-1]:
        hand.click(label)
    hand.press("G")
    await operator.sees("Multiplicity")
    assert not bench.session.is_unsaved
    assert await saved_file(operator, desk, bench) == json.loads(path.read_bytes())


async def test_ports_that_fit_are_shown_and_a_refusal_says_why(operator, desk, tmp_path):
    document = graph_file({"a": TO_MESSAGE, "b": TERMINAL, "c": TO_MESSAGE})
    bench, hand = await open_editor(operator, await imported(desk, tmp_path, document))
    let_go = hand.hold(hand.port("a", "out"), hand.port("b", "in1", is_output=False))
    gesture = hand.canvas.gesture
    await until(lambda: not gesture.survey())
    assert {(end.node, end.port) for end in gesture.fitting} == {("a", "inbody"), ("c", "inbody")}
    let_go()
    assert "sends message, but in1 of b takes string" in bench.editor.remark.text()
    assert not hand.links


async def test_group_configure_move_copy_and_ungroup(operator, desk, tmp_path):
    bench, hand = await open_editor(operator, await imported(desk, tmp_path, tapped()))
    hand.click("say")
    hand.click("tap", SHIFT)
    await hand.pick("tap", "Group")
    await operator.fill("Name", "loaders")
    await operator.fill("Multiplicity", "3")
    await operator.choose("Restart policy", "restart")
    await operator.click("Add tag")
    await operator.fill("Parameter name", "python3.6")
    await operator.click("Add parameter…")
    await until(lambda: operator.front is not operator.window)
    await operator.fill("Name", "fast")
    await operator.choose("Type", "Boolean")
    await operator.click("Add")
    await operator.sees("fast")
    await activate(operator)
    title = hand.canvas.to_pixel(hand.scene.frames["loaders"].rect.topLeft() + QPointF(30, 10)).toPoint()
    hand.drag(title, title + QPointF(0, 60).toPoint())
    file = await saved_file(operator, desk, bench)
    values = {"multiplicity": 3, "restartPolicy": "restart", "tags": {"python3.6": ""}, "fast": True}
    assert file["groups"] == [{"name": "loaders", "nodes": ["say", "tap"], **values}]
    assert [each["metadata"]["y"] > 12 for each in file["processes"].values()] == [True, True, False]
    hand.canvas.setFocus()
    hand.press("Ctrl+D")
    assert [group.config for group in bench.session.diagram.groups] == [values, values]
    hand.press("Ctrl+Shift+G")
    assert list(hand.scene.frames) == ["loaders"]


async def test_configure_an_operator_and_the_graph(operator, desk, tmp_path):
    bench, hand = await open_editor(operator, await imported(desk, tmp_path, expected := tapped()))
    await operator.choose("Icon", "cube")
    hand.click("say")
    await operator.fill("Counter", "2")
    await operator.fill("Security contexts", "a, b")
    await operator.click("Add parameter…")
    await until(lambda: operator.front is not operator.window)
    await operator.fill("Name", "login")
    await operator.choose("Type", "JSON")
    await operator.fill("Value", '{"password": "s3cret"')
    await operator.sees("not valid JSON")
    await operator.fill("Value", '{"password": "s3cret"}')
    await operator.click("Add")
    await operator.find("Remove login")
    say = expected["processes"]["say"]["metadata"]
    say["config"] |= {"counter": 2, "login": {"password": ""}}
    say["securitycontexts"], expected["icon"] = ["a", "b"], "cube"
    assert await saved_file(operator, desk, bench) == expected
    await operator.sees("Dropped password of say")
    assert "s3cret" not in repr(bench.session.diagram)
    await hand.pick("tap", "Open documentation")
    await operator.sees("com.sap.util.wiretap")


async def test_run_shows_an_imported_script_and_asks_for_substitutions(operator, desk, tmp_path):
    document = graph_file({"a": (PYTHON, {"config": {"script": "pass  # theirs", "year": "${YEAR}"}})})
    drawing = await imported(desk, tmp_path, document)
    await listing(operator, drawing)
    await operator.click("Run…")
    assert "# theirs" in (await operator.find("What it does")).toPlainText()
    assert await desk.approvals.pending(drawing.diagram)
    await operator.click("Allow")
    await operator.click("Submit")
    await operator.sees("The graph asks for YEAR")
    await operator.fill("Parameter value", "2026")
    await operator.click("Submit")
    await until(lambda: operator.runs and operator.runs.pane.run)


async def test_schedule_goes_through_a_template(operator, desk, tmp_path):
    await listing(operator, await imported(desk, tmp_path, tapped()))
    await operator.pick("More", "Schedule…")
    await operator.fill("Name", "Orders")
    await operator.click("Save")
    await operator.sees("New schedule")
    assert list((await desk.schedules.targets()).values()) == ["Orders"]


async def test_a_graph_that_cannot_run_locally_says_why(operator, desk, tmp_path):
    await listing(operator, await imported(desk, tmp_path, graph_file({"a": "com.sap.system.jsmengine"})))
    await operator.click("Run…")
    await operator.sees("is a JavaScript operator")
