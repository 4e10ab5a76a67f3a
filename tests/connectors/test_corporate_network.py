import contextlib
import ssl

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from msgspec import structs

from dsdesk.connectors.secrets import Secret
from dsdesk.model.connection import SecretHome
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET, Simulator, Task
from tests.connectors.real_parts import ntlm_proxy, tinyproxy
from tests.connectors.signing import browser, failed_step, signed_in
from tests.processes.steps import finished
from tests.support import chain_job, draft_for


@pytest.fixture
def ca():
    return trustme.CA(organization_name="Inspection Ltd")


@pytest.fixture
def ca_file(ca, tmp_path):
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def serve(tenant, ca):
    def with_certificate_for(host="127.0.0.1"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        ca.issue_cert(host).configure_cert(context)
        return servers.enter_context(Simulator(tenant, ssl_context=context))

    tenant.add_chain("S", "TC", [Task("V_A")])
    with contextlib.ExitStack() as servers:
        yield with_certificate_for


@pytest.fixture
def failure(idle_desk):
    return lambda draft, typed=None: failed_step(
        idle_desk.connections.test_draft(draft, typed or {}, None, browser)
    )


def without_key_usage(ca):
    good = x509.load_pem_x509_certificate(ca.cert_pem.bytes())
    builder = x509.CertificateBuilder(
        good.issuer,
        good.subject,
        good.public_key(),
        good.serial_number,
        good.not_valid_before_utc,
        good.not_valid_after_utc,
        [each for each in good.extensions if not isinstance(each.value, x509.KeyUsage)],
    )
    key = serialization.load_pem_private_key(ca.private_key_pem.bytes(), None)
    return builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


async def test_the_system_store_and_a_ca_file_each_give_trust(serve, failure, ca_file, monkeypatch):
    draft = draft_for(serve())
    check = await failure(draft)
    assert (check.step, "Inspection Ltd" in check.text, "CA file" in check.remedy) == ("tls", True, True)
    assert await failure(structs.replace(draft, ca_file=ca_file)) is None
    monkeypatch.setenv("SSL_CERT_FILE", ca_file)
    assert await failure(draft) is None


async def test_an_untrusted_token_host_is_named_and_gets_no_secret(sim, serve, failure):
    token_host = serve()
    check = await failure(draft_for(sim, token_url=token_host.token_url))
    assert (check.step, str(token_host.port) in check.text, token_host.requests) == ("tls", True, [])


async def test_a_non_conforming_ca_needs_an_opt_in_that_still_checks_trust_and_host(
    serve, failure, ca, tmp_path
):
    (sloppy := tmp_path / "sloppy.pem").write_bytes(without_key_usage(ca))
    sim, lenient = serve(), {"ca_file": str(sloppy), "lenient_ca": True}
    check = await failure(draft_for(sim, ca_file=str(sloppy)))
    assert ("key usage" in check.text, "non-conforming CA" in check.remedy) == (True, True)
    assert await failure(draft_for(sim, **lenient)) is None
    assert "does not trust" in (await failure(draft_for(sim, lenient_ca=True))).text
    assert "another host" in (await failure(draft_for(serve("other.test"), **lenient))).text


async def test_a_bad_ca_file_and_a_port_without_tls_fail_the_tls_step(sim, failure, tmp_path):
    (tmp_path / "notes.txt").write_text("no certificate")
    for fields, said in (
        ({"ca_file": str(tmp_path / "gone.pem")}, "cannot be read"),
        ({"ca_file": str(tmp_path / "notes.txt")}, "no certificate in PEM form"),
        ({"url": sim.url.replace("http:", "https:")}, "No secure connection"),
    ):
        check = await failure(draft_for(sim, **fields))
        assert (check.step, said in check.text) == ("tls", True)


async def test_a_job_runs_through_a_proxy_that_wants_a_password(desk, serve, failure, ca_file, tmp_path):
    sim = serve()
    async with tinyproxy(tmp_path, sim.port, "BasicAuth operator open-sesame") as proxy:
        draft = draft_for(sim, proxy=proxy, ca_file=ca_file, secret_home=SecretHome.MEMORY)
        typed = {Secret.CLIENT_SECRET: CLIENT_SECRET, Secret.PROXY_PASSWORD: "open-sesame"}
        check = await failure(draft, typed)
        assert (check.step, "(407, Basic)" in check.text) == ("proxy", True)
        draft = structs.replace(draft, proxy_user="operator")
        check = await failure(draft, typed | {Secret.PROXY_PASSWORD: "wrong"})
        assert (check.step, "password" in check.remedy) == ("proxy", True)
        saved = await desk.connections.save(draft, typed)
        texts = {check.step: check.text async for check in desk.connections.test(saved)}
        assert texts["proxy"] == f"Through {proxy.removeprefix('http://')}."
        assert (await finished(desk, chain_job())).status is RunStatus.COMPLETED
        assert "Inspection Ltd" in (await failure(structs.replace(draft, ca_file=""), typed)).text
        elsewhere = structs.replace(draft, url=serve().url)
        assert "would not connect" in (await failure(elsewhere, typed)).text
    assert "cannot be reached" in (await failure(draft, typed)).text


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_an_ntlm_proxy_is_named_with_its_schemes(sim, failure, scheme):
    async with ntlm_proxy() as (proxy, _seen):
        check = await failure(draft_for(sim, proxy=proxy, url=sim.url.replace("http", scheme)))
    assert (check.step, check.text) == (
        "proxy",
        f"The proxy {proxy} wants a sign-in (407, Negotiate or NTLM).",
    )
    assert "Basic only" in check.remedy


async def test_the_system_proxy_is_used_but_not_for_a_loopback_sign_in(idle_desk, sim, failure, monkeypatch):
    async with ntlm_proxy() as (proxy, seen):
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://operator:open-sesame@{proxy}")
        await signed_in(idle_desk, sim)
        assert (sim.token_requests, seen) == (["authorization_code"], [])
        check = await failure(draft_for(sim, url="https://tenant.invalid"))
    assert seen == ["CONNECT tenant.invalid:443 HTTP/1.1"]
    assert (proxy in check.text, "open-sesame" in str(check)) == (True, False)


@pytest.mark.parametrize("setting", ["socks5://{}", "http://operator:open/sesame@{}"])
async def test_an_unusable_system_proxy_fails_its_step_without_being_quoted(
    sim, failure, monkeypatch, setting
):
    monkeypatch.setenv("https_proxy", setting.format(f"127.0.0.1:{sim.port}"))
    check = await failure(draft_for(sim, url="https://tenant.invalid"))
    assert (check.step, "open" in str(check), sim.requests) == ("proxy", False, [])
