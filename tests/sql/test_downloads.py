"""Loads from real servers on loopback."""

import asyncio
import contextlib
import gzip
import ssl

import pytest
import trustme

from dsdesk.model.errors import InvalidInput
from dsdesk.model.message import KILL
from dsdesk.model.run import RunStatus
from dsdesk.simulator.files import FileServer
from tests.connectors.real_parts import tinyproxy
from tests.support import ended, run_when, until

FILE = b"id,name,amount,day\n" + b"".join(b"%d,n,1.50,2027-01-31\n" % number for number in range(9000))


@contextlib.asynccontextmanager
async def answering(answer, *, hangs=False):
    """Yields the address of a server that sends just these bytes, and whether its client has left."""
    left = asyncio.Event()

    async def serve(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(answer)
        if hangs:
            await reader.read()
            left.set()
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/a.csv", left


def answer(body, *headers):
    return b"\r\n".join([b"HTTP/1.1 200 OK", *headers, b"", body])


async def test_a_signature_comes_from_a_variable_and_is_stored_nowhere(dwh, web, home, monkeypatch):
    await dwh.create()
    web.files["good"] = "\ufeff".encode().join((b"", FILE, FILE))
    monkeypatch.setenv("DSDESK_QUERY_ORDERS", "?sv=1&sig=hush")
    for values in ({"url": f"{web.url}/good?sig=hush"}, {"url": f"{web.url}/good", "secretQuery": "PATH"}):
        with pytest.raises(InvalidInput, match="Secret query"):
            await dwh.submit("load-url", **values)
    done = await dwh.does("load-url", url=f"{web.url}/good?day=1", secretQuery="DSDESK_QUERY_ORDERS")
    assert (done["rows"], web.requests[-1].query) == (18_000, {"day": "1", "sv": "1", "sig": "hush"})
    assert not any(b"hush" in file.read_bytes() for file in home.glob("dsdesk.*"))


async def test_a_file_is_loaded_whole_or_not_at_all(dwh, web):
    await dwh.create()
    web.files |= {
        "good": FILE,
        "bad": FILE + b"x,n,1,\n",
        "german": "ID;Day;Name;Amount\n7;1.2.2027;Zoë;1,5\n".encode("cp1252"),
    }
    web.moved["old"] = "/good"
    assert "Line 9,002, column id: 'x'" in await dwh.fails("load-url", url=f"{web.url}/bad")
    assert "HTTP 404" in await dwh.fails("load-url", url=f"{web.url}/none?day=hush")
    assert "hush" not in await dwh.log(3)
    assert await dwh.does("load-url", url=f"{web.url}/old") == {"rows": 9000, "requestId": 1}
    await dwh.does("load-url", url=f"{web.url}/german", encoding="cp1252")
    assert (await dwh.does("activate"))["inserted"] == 9000
    assert dwh.texts("SELECT * FROM orders WHERE id IN (7, 8) ORDER BY id") == [
        "7 Zoë 1.5 2027-02-01",
        "8 n 1.5 2027-01-31",
    ]


async def test_a_download_that_is_cut_short_or_no_file_fails(lite):
    await lite.create()
    packed, zipped = gzip.compress(FILE), b"Content-Encoding: gzip"
    for sent, why in (
        (answer(FILE, b"Content-Length: %d" % (len(FILE) + 1)), "cut short"),
        (answer(b"%x\r\n%s\r\n" % (len(FILE), FILE), b"Transfer-Encoding: chunked"), "cut short"),
        (answer(packed[:-8], zipped), "cut short"),
        (answer(FILE[:-1]), "stops within a line"),
        (answer(b"<!DOCTYPE html><p>Sign in\n"), "a web page"),
    ):
        async with answering(sent) as (url, _left):
            assert why in await lite.fails("load-url", url=url)
    assert lite.run("SELECT count(*) FROM orders_inbound") == [(0,)]
    async with answering(answer(packed, zipped)) as (url, _left):
        assert (await lite.does("load-url", url=url))["rows"] == 9000


async def test_a_silent_server_is_left_at_the_timeout_or_on_kill(lite, desk):
    await lite.create()
    async with answering(answer(FILE), hangs=True) as (url, left):
        assert "was silent for 0.2 s" in await lite.fails("load-url", url=url, timeout="0.2s")
        await until(left.is_set)
        left.clear()
        run_id = await lite.submit("load-url", url=url)
        await run_when(desk, run_id, lambda run: run.progress.text == "8,000 rows")
        await desk.runs.command(run_id, KILL)
        assert (await ended(desk, run_id)).status is RunStatus.KILLED
        await until(left.is_set)
    assert lite.run("SELECT count(*) FROM orders_inbound") == [(0,)]


@pytest.fixture
def secure(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with FileServer({"a": FILE}, context) as files:
        yield files


async def test_tls_is_verified_and_never_given_up(lite, secure, web, tmp_path):
    await lite.create()
    trusting = {"caFile": str(tmp_path / "ca.pem")}
    assert "does not trust" in await lite.fails("load-url", url=f"{secure.url}/a")
    secure.moved["down"] = f"{web.url}/a"
    assert "not HTTPS" in await lite.fails("load-url", url=f"{secure.url}/down", allowHttp="yes", **trusting)
    assert web.requests == []
    log = tmp_path / "proxy.log"
    async with tinyproxy(tmp_path, secure.port, f'LogFile "{log}"', "LogLevel Connect") as proxy:
        assert (await lite.does("load-url", url=f"{secure.url}/a", proxy=proxy, **trusting))["rows"] == 9000
        await until(lambda: f"CONNECT 127.0.0.1:{secure.port}" in log.read_text())
