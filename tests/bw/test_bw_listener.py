import socket
import ssl
import threading
import time

import httpx
import pytest
import trustme

from dsdesk.model.errors import InvalidInput, ProfileError
from dsdesk.model.run import RunStatus
from dsdesk.simulator.bw import PASSWORD, Step, soap
from dsdesk.simulator.bw.modules import stamp
from dsdesk.store import alerts
from dsdesk.store import bw as stored
from tests.bw.scenes import KEYS, READ, extracted, extraction, keys_in, listener_draft
from tests.support import ended, run_when, submit, until

pytestmark = pytest.mark.usefixtures("server")


def notification(request_id=4711, **values):
    usual = {"OHDEST": "ZOH", "REQUESTID": request_id, "NUMB_OF_PACKETS": 3, "DBRECORDS": 25}
    return soap.message("RSB_API_OHS_3RDPARTY_NOTIFY", usual | values)


async def post(listener, body, auth=("bw", PASSWORD), verify=False):
    async with httpx.AsyncClient(verify=verify, trust_env=False) as client:
        return (await client.post(listener.url, content=body, auth=auth)).status_code


async def is_open(listener):
    try:
        return bool(await post(listener, b""))
    except httpx.TransportError:
        return False


async def opened(desk, **values):
    listener = await desk.connections.save(listener_draft(**values), {})
    await until(lambda: is_open(listener))
    return listener


async def kept(desk, listener):
    return await desk.parts.database.read(stored.notifications, (listener.id, "ZOH"))


@pytest.mark.parametrize("forbidden", ["", "RSBKREQUEST"])
async def test_bws_notification_starts_the_reading(desk, bw, out, forbidden):
    bw.forbidden.add(forbidden)
    bw.destinations["ZOH"].notifies = (await opened(desk)).url, "bw", PASSWORD
    run = await extracted(desk, chain="ZPC", listener="Ear", file=out)
    assert (run.status, keys_in(out), bw.statuses) == (RunStatus.COMPLETED, KEYS, [(4711, "G")])


async def test_one_that_comes_early_and_twice_is_read_once(desk, bw, out):
    listener = await opened(desk)
    bw.extract("ZOH")
    assert [await post(listener, notification()) for _ in range(2)] == [200, 200]
    assert (await extracted(desk, listener="Ear", file=out)).status is RunStatus.COMPLETED
    assert await post(listener, notification()) == 200
    second = await submit(desk, extraction(listener="Ear", file=out.with_stem("second")))
    await run_when(desk, second, lambda run: run.progress.text == "Waiting for BW's notification")
    assert bw.statuses == [(4711, "G")]


async def test_a_late_one_from_an_earlier_run_is_passed_over(desk, bw, out, clock):
    bw.forbidden.add("RSBKREQUEST")
    listener, gate = await opened(desk), threading.Event()
    bw.add_chain("ZPC", [Step("DTP", "DTP_LOAD", gate=gate)])
    run_id = await submit(desk, extraction(chain="ZPC", listener="Ear", file=out))
    await until(lambda: bw.runs)
    await post(listener, notification(bw.extract("ZOH").id, TIMESTAMP=stamp(time.time() - 3600)[:14]))
    gate.set()
    await run_when(desk, run_id, lambda run: "Waiting" in run.progress.text)
    clock.jump(minutes=6)
    assert "4711 is ready, but not known to be this chain's" in (await ended(desk, run_id)).failure.remedy
    assert READ not in bw.calls


async def test_a_made_up_id_hides_no_later_request(desk, bw, out):
    bw.forbidden.add("RSBKREQUEST")
    listener = await opened(desk)
    bw.destinations["ZOH"].notifies = (listener.url, "bw", PASSWORD)
    assert (await extracted(desk, requestId=4712, file=out)).status is RunStatus.ERROR
    await post(listener, notification(99999))
    for name in "ab":
        run = await extracted(desk, chain="ZPC", listener="Ear", file=out.with_stem(name))
        assert run.status is RunStatus.COMPLETED
    assert bw.statuses == [(4711, "G"), (4712, "G")]


async def test_only_a_sound_call_with_the_password_is_stored(desk):
    listener = await opened(desk)
    with_entity = (
        notification().replace(b"?>", b'?><!DOCTYPE a [<!ENTITY x "ZOH">]>').replace(b">ZOH<", b">&x;<")
    )
    assert await post(listener, notification(), None) == 401
    assert await post(listener, notification(), ("bw", "wrong")) == 401
    assert await post(listener, notification(PADDING="x" * 2**18)) == 413
    for body in (
        b"<a/>",
        with_entity,
        notification("x"),
        notification(DBRECORDS="-1"),
        notification(OHDEST=""),
    ):
        assert await post(listener, body) == 400
    assert await kept(desk, listener) == []


async def test_one_that_cannot_be_stored_is_not_acknowledged(desk, monkeypatch):
    listener = await opened(desk)

    def full(*_):
        raise ProfileError("The disk is full.")

    monkeypatch.setattr(stored, "add_notification", full)
    assert await post(listener, notification()) == 503


async def test_it_speaks_tls_and_closes_when_it_is_removed(desk, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    authority.configure_trust(trust)
    listener = await opened(desk, certificate=str(tmp_path / "own.pem"))
    assert listener.url.startswith("https://")
    assert await post(listener, notification(), verify=trust) == 200
    assert {each.result async for each in desk.connections.test(listener)} == {"passed"}
    await desk.connections.remove(listener)

    async def is_closed():
        return not await is_open(listener)

    await until(is_closed)


async def test_beyond_loopback_needs_tls_or_a_choice(idle_desk):
    # Nothing drives this profile, so nothing is opened.
    with pytest.raises(InvalidInput, match="unencrypted"):
        await idle_desk.connections.save(listener_draft(url="0.0.0.0:8470"), {})
    saved = await idle_desk.connections.save(listener_draft(url="0.0.0.0:8470", allow_http=True), {})
    assert saved.url == "http://0.0.0.0:8470"


async def test_a_port_that_is_taken_raises_an_alert_and_is_tried_again(desk):
    with socket.create_server(("127.0.0.1", 0)) as other:
        listener = await desk.connections.save(listener_draft(url=str(other.getsockname()[1])), {})
        (alert,) = await until(lambda: desk.parts.database.write(alerts.claim_unshown))
    assert alert.title == "Ear is not listening"
    await until(lambda: is_open(listener))
