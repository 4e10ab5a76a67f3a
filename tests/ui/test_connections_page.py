import asyncio
import socket
from datetime import timedelta

import httpx
import pytest
from PySide6.QtCore import QObject, QUrl, Slot
from PySide6.QtGui import QDesktopServices

from dsdesk.model.connection import SecretHome
from dsdesk.model.template import Template
from dsdesk.simulator.datasphere import CLIENT_SECRET, INTERACTIVE_CLIENT_ID, Task
from dsdesk.ui.table import Table
from tests.support import chain_job, draft_for, run_when, submit, until


class Browser(QObject):
    """Follows the sign-in's redirects, as a browser whose user is already signed in does."""

    def __init__(self):
        super().__init__()
        self.visits = []

    @Slot(QUrl)
    def open(self, url):
        address = bytes(url.toEncoded().data()).decode()
        self.visits.append(
            asyncio.ensure_future(asyncio.to_thread(httpx.get, address, follow_redirects=True))
        )


@pytest.fixture
def browser():
    made = Browser()
    QDesktopServices.setUrlHandler("http", made, "open")
    yield made
    QDesktopServices.unsetUrlHandler("http")


def redirect_uri():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return f"http://localhost:{free.getsockname()[1]}/"


async def test_a_failing_step_is_named_with_its_remedy_and_the_form_is_kept(operator, sim, desk):
    await operator.click("Add a connection")
    await operator.sees("no keyring")
    await operator.fill("Tenant address", "http://tenant.example")
    await operator.sees("uses plain HTTP")
    for name, text in (
        ("Name", "QA"),
        ("Tenant address", sim.url),
        ("Token URL", sim.token_url),
        ("Client ID", "sb-x"),
        ("Client secret", "wrong"),
    ):
        await operator.fill(name, text)
    await operator.click("Test connection")
    await operator.sees("rejected the client ID or secret")
    await until(lambda: len(operator.front.checks.checks) == 6)
    assert [check.result for check in operator.front.checks.checks][3:] == ["failed", "skipped", "skipped"]
    assert await desk.connections.listed() == []
    await operator.choose("Keep the secret in", "The system keyring")
    await operator.click("Save")
    await operator.sees("Keep the secret in memory only")
    assert operator.front.fields.connection.name == "QA"


async def test_edit_duplicate_and_delete(connection, operator, desk):
    await desk.templates.save(Template(kind="task-chain", name="Nightly", defaults={"connection": "Test"}))
    await operator.click("Connections")
    await operator.click("Edit…")
    await operator.fill("Name", "Finance")
    await operator.click("Production: marked everywhere, and submissions are confirmed")
    operator.front.tabs.setCurrentIndex(1)
    await operator.fill("Socket timeout", "90")
    await operator.click("Save")
    await operator.sees("Socket timeout\n90 s")
    await operator.sees("Client credentials work.")
    assert (await desk.templates.listed())[0].defaults["connection"] == "EXTCONNECTION:GLOBAL.Finance"

    await operator.click("Duplicate…")
    await operator.fill("Name", "finance")
    await operator.click("Save")
    await operator.sees("already has a connection named finance")
    await operator.fill("Name", "QA")
    await operator.click("Save")
    await operator.sees("EXTCONNECTION:GLOBAL.QA")

    await operator.select(await operator.find("Connections", Table), connection.id)
    await operator.click("Delete…")
    await operator.sees("Nightly")
    await operator.click("Delete")
    await until(
        lambda: [(each.name, each.production) for each in operator.window.shell.connections] == [("QA", True)]
    )


async def test_a_browser_sign_in_made_for_the_test_serves_the_saved_connection(
    operator, sim, tenant, browser
):
    tenant.add_chain("S", "TC", [Task("V")])
    await operator.click("Add a connection")
    await operator.sees("no keyring")
    for name, text in (
        ("Name", "Mine"),
        ("Tenant address", sim.url),
        ("Token URL", sim.token_url),
        ("Client ID", INTERACTIVE_CLIENT_ID),
        ("Client secret", CLIENT_SECRET),
    ):
        await operator.fill(name, text)
    await operator.choose("Sign-in", "Browser")
    await operator.fill("Redirect URI", redirect_uri())
    await operator.click("Test connection")
    await operator.sees("Given until")
    await operator.click("Save")
    await operator.back_at_the_window()
    await operator.click("Runs")
    await operator.submit("Task chain", "S", "TC")
    await operator.sees_status("Completed")
    assert sim.token_requests == ["authorization_code"]


async def test_an_expired_sign_in_is_asked_for_and_the_run_carries_on(operator, desk, sim, tenant, browser):
    tenant.add_chain("S", "TC", [Task("V", gate="go")])
    draft = draft_for(
        sim, client_id=INTERACTIVE_CLIENT_ID, authorize_url=sim.authorize_url, redirect_uri=redirect_uri()
    )
    await desk.connections.save(draft, {})
    run_id = await submit(desk, chain_job())
    await operator.sees("You are not signed in to Test.")
    await operator.click("Sign in…")
    await run_when(desk, run_id, lambda run: run.log_id)
    await operator.back_at_the_window()
    sim.expire_refresh_tokens()
    sim.expire_access_tokens()
    await operator.sees("The sign-in to Test has expired.")
    tenant.open_gate("go")
    await operator.click("Sign in…")
    await operator.sees_status("Completed")
    assert len(tenant.starts) == 1


async def test_a_secret_kept_in_memory_only_is_asked_for(operator, desk, sim, tenant):
    tenant.add_chain("S", "TC", [Task("V")])
    await desk.connections.save(draft_for(sim, secret_home=SecretHome.MEMORY), {})
    await submit(desk, chain_job())
    await operator.click("Sign in…")
    await operator.fill("Client secret", "mistyped")
    await operator.click("Sign in")
    await operator.sees("rejected the client ID or secret")
    await operator.fill("Client secret", CLIENT_SECRET)
    await operator.click("Sign in")
    await operator.sees_status("Completed")


async def test_an_expiring_client_is_warned_of(operator, desk, sim):
    await desk.connections.save(
        draft_for(sim, client_expires=str(desk.settings.today + timedelta(days=3))), {}
    )
    await operator.sees("The OAuth client of Test expires on")
    await operator.click("Dismiss")
    assert not operator.window.warnings.isVisible()


async def test_a_tenant_is_checked_and_the_shapes_are_saved(operator, connection, tenant, tmp_path):
    tenant.add_space("S")
    await operator.click("Connections")
    await operator.click("Check the tenant…")
    await operator.sees("No chain that has run was found.")
    await operator.click("Save the answers' shapes…")
    await operator.name_file(tmp_path / "check.json")
    await operator.sees("Saved check.json")
    assert '"spaces"' in (tmp_path / "check.json").read_text()
