"""A browser that signs in to the simulator."""

import socket

import httpx

from dsdesk.simulator.datasphere import INTERACTIVE_CLIENT_ID
from tests.support import draft_for


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


async def browser(address):
    async with httpx.AsyncClient(trust_env=False, verify=False, follow_redirects=True) as client:
        (await client.get(address)).raise_for_status()


def browser_draft(sim, **fields):
    usual = {
        "name": "Browser",
        "authorize_url": sim.authorize_url,
        "client_id": INTERACTIVE_CLIENT_ID,
        "redirect_uri": f"http://localhost:{free_port()}/",
    }
    return draft_for(sim, **usual | fields)


async def signed_in(desk, sim, **fields):
    connection = await desk.connections.save(browser_draft(sim, **fields), {})
    await desk.connections.sign_in(connection, {}, browser)
    return connection


async def failed_step(checks):
    """The one check that failed, if any. No step after it may have been tried."""
    checks = [check async for check in checks]
    results = [check.result for check in checks]
    assert [check.step for check in checks] == ["address", "proxy", "tls", "token", "read", "consent"]
    if "failed" not in results:
        return None
    position = results.index("failed")
    assert set(results[position + 1 :]) <= {"skipped"}
    assert checks[position].remedy
    return checks[position]
