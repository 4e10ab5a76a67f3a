import asyncio

import pytest
from PySide6.QtCore import Qt

from dsdesk.model.message import MessageStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET, TECHNICAL_CLIENT_ID, FlowObject, Task
from dsdesk.ui.dialogs.operator_message import OperatorDialog
from dsdesk.ui.pages.messages import MessagesPage
from tests.support import chain_job, ended, flow_job, run_when, submit, until

OBJECTS = [FlowObject("A", fails_after=0), FlowObject("B", fails_after=0), FlowObject("C")]


@pytest.fixture
async def failing(desk, tenant, connection, operator):
    tenant.add_flow("S", "RF", OBJECTS)
    return await submit(desk, flow_job())


@pytest.mark.parametrize(
    ("reply", "status", "sent", "flow_runs"),
    [
        ("Complete Job", "Completed", [], True),
        ("Finish Job in Error", "Error", [], True),
        ("Restart Failed Replications", "Running", [("restart-object", "A"), ("restart-object", "B")], True),
        ("Terminate Replication Flow", "Error", [("stop", None)], False),
    ],
)
async def test_from_a_new_connection_through_each_reply(
    operator, sim, tenant, reply, status, sent, flow_runs
):
    tenant.add_flow("S", "RF", OBJECTS)
    await operator.click("Add a connection")
    await operator.sees("no keyring")
    await operator.fill("Name", "Finance")
    await operator.fill("Tenant address", f"  {sim.url}/dwaas-ui/index.html#/home ")
    await operator.fill("Token URL", sim.token_url)
    await operator.fill("Client ID", TECHNICAL_CLIENT_ID)
    await operator.fill("Client secret", CLIENT_SECRET)
    await operator.click("Test connection")
    await operator.sees("SAP lists 1 space.")
    await operator.click("Save")
    await operator.back_at_the_window()
    await operator.click("Runs")
    await operator.click("Submit a job")
    await operator.click("Replication flow")
    await operator.choose("Space ID", "S")
    await operator.choose("Replication Flow Name", "RF")
    await operator.click("Submit")

    dialog = await operator.message()
    assert [card.choice.label for card in dialog.cards.values()] == [
        "Restart Failed Replications",
        "Complete Job",
        "Finish Job in Error",
        "Terminate Replication Flow",
    ]
    await operator.fill("Note", "agreed with the day shift")
    await operator.click(reply)
    await operator.back_at_the_window()

    run = await operator.sees_status(status)
    assert run.remote_id == f"{run.id}:{tenant.starts[0].log_id}:{dialog.message.id}"
    assert [(action.action, action.object) for action in tenant.actions] == sent
    assert (tenant.log_status(tenant.starts[0].log_id) == "RUNNING") is flow_runs
    activity = (await operator.tab("Activity")).table
    await until(
        lambda: any(
            reply in (row := activity.texts(key))[2] and "day shift" in row[3] for key in activity.keys
        )
    )


async def test_only_ticked_objects_are_restarted(operator, failing, tenant):
    dialog = await operator.message()
    dialog.items.setCurrentItem(dialog.items.topLevelItem(0))
    operator.qtbot.keyClick(dialog.items, Qt.Key.Key_Space)
    await operator.sees("Reloads the ticked object from the beginning")
    await operator.click("Restart Failed Replications")
    await operator.back_at_the_window()
    assert [action.object for action in tenant.actions] == ["B"]


async def test_stray_keys_and_an_early_click_send_nothing(operator, failing, desk, tenant):
    dialog = await until(lambda: isinstance(operator.front, OperatorDialog) and operator.front)
    if not dialog.is_armed:
        dialog.cards["terminate"].click()
    await operator.message()
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_T):
        operator.qtbot.keyClick(dialog.focusWidget(), key)
    dialog.cards["terminate"].setFocus()
    operator.qtbot.keyClick(dialog.cards["terminate"], Qt.Key.Key_Return)
    assert dialog.isVisible()
    operator.qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    await operator.sees("stays in Messages")
    ((message, run),) = await desk.messages.listed()
    assert (message.status, run.status, tenant.actions) == (MessageStatus.OPEN, "running", [])


async def test_a_message_put_off_waits_in_the_inbox_and_reminds(operator, failing, clock):
    await operator.message()
    await operator.click("Decide later")
    await operator.click("Messages")
    table = operator.window.findChild(MessagesPage).table
    await until(lambda: table.keys and table.texts(table.keys[0])[-1].startswith("Put off until"))
    assert operator.window.sidebar.entries["Messages"].count == 1
    clock.jump(minutes=16)
    await operator.message()
    await operator.click("Decide later")
    await operator.click("Reply…")
    await operator.message()
    await operator.click("Complete Job")
    await until(lambda: table.texts(table.keys[0])[0] == "Answered")
    assert table.texts(table.keys[0])[-1].endswith("chose Complete Job")


async def test_other_runs_keep_moving_and_a_second_message_queues(operator, failing, desk, tenant, clock):
    first = await operator.message()
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    tenant.add_flow("S", "RF_2", OBJECTS)
    chain, second = await submit(desk, chain_job()), await submit(desk, flow_job("RF_2"))
    await run_when(desk, second, lambda run: run.needs_reply)
    clock.jump(minutes=1)
    tenant.open_gate("go")
    await ended(desk, chain)
    await until(lambda: operator.runs.list.texts(chain)[0] == "Completed")
    assert operator.front is first
    await operator.click("Complete Job")
    await operator.sees("2 replications failed in RF_2")


async def test_a_refused_reply_leaves_the_message_open_with_the_reason(operator, failing, sim, tenant):
    await operator.message()
    sim.inject("status", method="POST", path="/stop", status=403, body={"message": "Locked by maintenance"})
    await operator.click("Terminate Replication Flow")
    await operator.sees("Locked by maintenance")
    dialog = operator.front
    await until(lambda: not dialog.is_working)
    assert not any(card.isEnabled() for card in dialog.cards.values()), "the banner has moved them"
    await operator.click("Choose again")
    await operator.message()
    await operator.click("Terminate Replication Flow")
    await operator.back_at_the_window()
    assert [action.action for action in tenant.actions] == ["stop"]


async def test_sixty_failures_are_grouped_by_cause_and_grow_in_place(operator, desk, tenant, connection):
    names = [f"T{number}" for number in range(62)]
    tenant.add_flow("S", "RF", map(FlowObject, names))
    await run_when(desk, await submit(desk, flow_job()), lambda run: run.log_id)
    tenant.fail_objects("S", "RF", names[:58], "Workload limit <b>616</b>")
    dialog = await operator.message()
    dialog.items.topLevelItem(0).child(0).setCheckState(0, Qt.CheckState.Unchecked)
    tenant.fail_objects("S", "RF", names[58:60], "Locked")
    await operator.sees("60 replications failed in RF")
    groups = [dialog.items.topLevelItem(n) for n in range(dialog.items.topLevelItemCount())]
    assert [(group.text(1), group.text(2)) for group in groups] == [
        ("58 objects", "Workload limit <b>616</b>"),
        ("2 objects", "Locked"),
    ]
    assert "<b>" not in groups[0].toolTip(2)
    assert dialog.items.ticked == names[1:60]
    assert dialog.height() <= 720


async def test_a_reply_from_the_terminal_closes_the_dialog_and_says_who(operator, failing, terminal):
    dialog = await operator.message()
    replying = asyncio.to_thread(terminal, "reply", dialog.message.id, "complete")
    await asyncio.gather(replying, operator.sees("chose Complete Job"))
    await operator.back_at_the_window()
    await operator.sees_status("Completed")


async def test_an_uncertain_start_is_asked_about(operator, desk, sim, tenant, connection, clock):
    tenant.add_chain("S", "TC", [Task("V")])
    sim.inject("drop", method="POST", path="/run/")
    run_id = await submit(desk, chain_job())
    await run_when(desk, run_id, lambda run: run.status == "starting" and run.checked_at)
    clock.jump(seconds=30)
    await operator.message()
    await operator.sees("Did TC start?")
    await operator.click("Start Again")
    await operator.back_at_the_window()
    await operator.sees_status("Completed")
    assert len(tenant.starts) == 1
