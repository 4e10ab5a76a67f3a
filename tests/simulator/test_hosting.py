import ssl
import time

import httpx
import pytest
import trustme

from dsdesk.simulator.datasphere import Simulator


@pytest.fixture(autouse=True)
def chain(tenant):
    tenant.add_chain("S", "TC", [])


def test_a_restart_keeps_the_port_the_tokens_and_the_runs(sim, api):
    log_id = api.run()
    sim.stop()
    sim.start()
    assert api.log(log_id, "status").json() == "COMPLETED"


def test_a_port_in_use_is_an_error(tenant, sim):
    with pytest.raises(OSError, match=str(sim.port)):
        Simulator(tenant, port=sim.port).start()


def test_it_serves_tls(tenant):
    authority = trustme.CA()
    serving, trusting = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    authority.configure_trust(trusting)
    with Simulator(tenant, ssl_context=serving) as sim:
        assert httpx.post(sim.token_url, verify=trusting, trust_env=False).json()["error"] == "invalid_client"


def test_requests_are_recorded(sim, api):
    api.chain("run", params={"a": "1"}, content=b"{}")
    last = sim.requests[-1]
    assert (last.method, last.query, last.body) == ("POST", {"a": "1"}, b"{}")
    assert last.headers["authorization"] == api.headers["Authorization"]


@pytest.mark.parametrize("after_effect", [False, True])
@pytest.mark.parametrize(
    ("kind", "error"), [("drop", httpx.NetworkError | httpx.ProtocolError), ("hang", httpx.ReadTimeout)]
)
def test_a_start_without_an_answer_may_have_taken_effect(tenant, sim, api, kind, error, after_effect):
    sim.inject(kind, "POST", "/run/", after_effect=after_effect)
    with pytest.raises(httpx.TransportError) as raised:
        api.chain("run", timeout=httpx.Timeout(5, read=0.1 if kind == "hang" else 5))
    assert isinstance(raised.value, error)
    assert len(api.history()) == len(tenant.starts) == after_effect


@pytest.mark.parametrize(("kind", "content_type"), [("html", "text/html"), ("garbage", "application/json")])
def test_a_200_can_be_unreadable(sim, api, kind, content_type):
    sim.inject(kind)
    answer = api.chain("run")
    assert (answer.status_code, answer.headers["Content-Type"].partition(";")[0]) == (200, content_type)
    with pytest.raises(ValueError, match="line 1"):
        answer.json()


def test_a_status_fault_hits_only_matching_requests_and_runs_out(sim, api):
    sim.inject("status", "POST", "/run/", times=2, status=429, seconds=7)
    assert api.history() == []
    answers = [api.chain("run") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [429, 429, 200]
    assert answers[0].headers["Retry-After"] == "7"
    assert answers[0].headers["x-correlationid"]
    assert answers[0].json()["details"]["message"]


def test_delay_and_latency_add_up_and_still_do_the_work(tenant, sim, api):
    tenant.quirks.latency = 0.03
    sim.inject("delay", seconds=0.03)
    began = time.monotonic()
    assert api.run() == tenant.starts[0].log_id
    assert time.monotonic() - began > 0.05


def test_random_faults_repeat_with_their_seed_until_cleared(sim, api):
    def statuses():
        sim.seed_faults(3)
        return [api.chain("run").status_code for _ in range(10)]

    sim.inject("status", times=None, status=503, probability=0.5)
    first = statuses()
    assert (set(first), statuses()) == ({200, 503}, first)
    sim.clear_faults()
    assert set(statuses()) == {200}
