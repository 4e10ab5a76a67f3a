import json

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from dsdesk.model.connection import SecretHome
from dsdesk.model.definition import Kind, Parameter
from dsdesk.model.run import RunQuery
from dsdesk.model.template import Template
from dsdesk.ui.dialogs.submit_several import SubmitSeveralDialog
from dsdesk.ui.forms.parameters import ParameterForm, Purpose, inputs_of
from tests.desk.warehouse import database, load_template, load_values, refusing_address, workflow
from tests.support import until


def entries(box):
    return [box.itemText(place) for place in range(box.count())]


async def test_a_pasted_password_moves_to_its_own_field(operator, desk):
    await operator.click("Add a connection")
    await operator.fill("Name", "DWH")
    await operator.choose("Kind", "SQL database")
    await operator.sees("no keyring")
    with refusing_address() as address:
        await operator.fill("Database URL", f"postgresql://loader:hunter%402@{address}/dwh")
        await operator.click("Save")
        await operator.sees("Not tried.")
    (saved,) = await desk.connections.listed()
    assert (saved.url, saved.secret_home) == (f"postgresql://loader@{address}/dwh", SecretHome.MEMORY)
    assert await desk.parts.client.session(saved).password() == "hunter@2"


async def test_a_workflow_lists_its_parameters_and_names_its_production_connections(operator, desk):
    for name in ("DWH", "ERP"):
        await database(desk, name, production=True)
    await workflow(desk, "Night", "load-sql", load_values(source="ERP"), DAY="${today}", PLANT="")
    await operator.window.shell.load()
    await operator.click("Runs")
    await operator.click("Submit job…")
    await operator.click("Workflow")
    form = operator.front.form
    await until(lambda: entries(form.fields["workflow"].editor) == ["Night"])
    form.fields["workflow"].editor.setCurrentIndex(0)
    await until(lambda: form.values["parameters"] == {"DAY": desk.settings.today.isoformat(), "PLANT": ""})
    await operator.click("Submit")
    await operator.sees("The workflow needs a value for PLANT.")
    form.fields["parameters"].editor.rows[1][1].setText("1001")
    assert form.own_values["parameters"] == {"PLANT": "1001"}
    await operator.click("Submit")
    await operator.sees("on a production system")
    assert {"DWH", "ERP"} <= {*operator.text.splitlines()}
    await operator.click("Go back")
    assert await desk.runs.matching(RunQuery()) == []


async def test_templates_of_mixed_kinds_each_get_the_connection_that_suits_them(connection, operator, desk):
    for name in ("DWH", "QA"):
        await database(desk, name)
    chain = {"space": "S", "taskChainTechnicalName": "TC", "inputParameters": {"YEAR": ""}}
    chosen = [
        await desk.templates.save(Template(kind="task-chain", name="Chain", defaults=chain)),
        await load_template(
            desk, "Orders", sql="select :YEAR, :PLANT", parameters={"YEAR": "", "PLANT": "1"}
        ),
    ]
    shell = operator.window.shell
    await shell.load()
    asking = shell.scope.start(SubmitSeveralDialog(shell, chosen).ask())
    assert entries(await operator.find("Connection (SAP Datasphere)", QComboBox)) == ["Test"]
    await operator.choose("Connection (SQL database)", "QA")
    await operator.fill("Parameter value", "2027")
    await operator.click("Submit")
    await operator.sees("1 job could not start now")
    await operator.click("Submit anyway")
    first, second = await until(lambda: asking.done() and asking.result())
    assert (first.connection, first.params["inputParameters"]) == ("Test", {"YEAR": "2027"})
    assert (second.connection, second.params["parameters"]) == ("QA", {"YEAR": "2027", "PLANT": "1"})


async def test_an_inspector_keeps_what_it_is_given_and_fits_a_side_panel(operator, desk, qtbot):
    await database(desk, "DWH")
    shell = operator.window.shell
    await shell.load()
    extra = [
        Parameter(name=kind.value, label=kind.value, help="", kind=kind)
        for kind in (Kind.NUMBER, Kind.FILE, Kind.LINES)
    ]
    config = {
        "connection": "${TARGET}",
        "dataStoreName": "",
        "sql": "select 'a\u00a0b'\r\nfrom t",
        "source": "EXTCONNECTION:GLOBAL.DWH",
        "parameters": {"DAY": "${Stage.rows}"},
        "otherColumns": "${STRICT}",
        "number": "${Stage.rows}",
        "file": "${Extract.file}",
        "lines": "a\nb",
    }
    form = ParameterForm(
        shell, shell.scope, inputs_of("load-sql") + [("", each) for each in extra], config, Purpose.TASK
    )
    qtbot.addWidget(form)
    form.show()
    assert form.validate()
    assert json.loads(json.dumps(form.values)).items() >= config.items()
    assert form.minimumSizeHint().width() <= 260

    qtbot.keyClick(form.fields["sql"].editor, Qt.Key.Key_Tab)
    form.fields["connection"].editor.setCurrentIndex(0)
    form.fields["number"].editor.setText("many")
    assert (form.values["sql"], form.values["connection"]) == (config["sql"], config["source"])
    assert "whole number" in form.fields["number"].error


async def test_an_inspectors_open_connection_is_empty_and_a_name_typed_twice_keeps_its_value(
    operator, desk, qtbot
):
    await database(desk, "DWH")
    shell = operator.window.shell
    await shell.load()
    form = ParameterForm(
        shell, shell.scope, inputs_of("load-sql"), {"parameters": {"A": "1", "": "2"}}, Purpose.TASK
    )
    qtbot.addWidget(form)
    form.show()
    box = form.fields["connection"].editor
    assert (box.currentText(), box.lineEdit().placeholderText()) == ("", "Not set")
    qtbot.mouseClick(box.lineEdit(), Qt.MouseButton.LeftButton)
    assert box.completer().popup().isVisible()
    box.completer().popup().hide()
    qtbot.keyClicks(box, "${W}")
    assert form.values["connection"] == "${W}"

    qtbot.keyClicks(form.fields["parameters"].editor.rows[1][0], "A")
    assert form.values["parameters"] == {"A": "1"}
    assert "names A twice" in form.fields["parameters"].error


async def test_a_job_can_be_chosen_before_there_is_a_connection(operator):
    operator.runs.submit()
    await operator.sees("There is no connection to SAP Datasphere yet.")
    await operator.click("Workflow")
    await operator.sees("There is no workflow yet.")
