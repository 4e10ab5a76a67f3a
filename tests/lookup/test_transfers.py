import json
import os
import random
import ssl
import stat
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
import trustme
from msgspec import structs

from dsdesk.connectors.lookup.answers import require_accepted
from dsdesk.connectors.secrets import Secret
from dsdesk.connectors.transport import Answer
from dsdesk.desk.demo_lookup import in_the_demo
from dsdesk.model.connection import CheckResult, Connection, SecretHome
from dsdesk.model.errors import InvalidInput, Refused
from dsdesk.model.lookup_connection import LOOKUP
from dsdesk.model.run import Policy, RunStatus
from dsdesk.simulator.lookup import CLIENT_SECRET, DataSource, LookupSimulator
from tests import postgres
from tests.connectors.real_parts import tinyproxy
from tests.lookups import SECRET_VARIABLE, connect, ids_in, numbers, service_draft, transfer, transferred
from tests.support import ended, submit, until

OLD = b'[{"Id":0}]'
ALL = [*range(1, 251)]


@pytest.fixture
def vendors(service):
    """It holds one record of an earlier transfer."""
    service.sources["Vendors"] = DataSource([OLD], 1)
    return service.sources["Vendors"]


def calls(service):
    return [(each.method, each.path.rpartition("/")[2]) for each in service.requests]


async def test_it_clears_sends_and_then_signals(desk, service, vendors, tmp_path):
    await connect(desk, service.url)
    run = await transferred(desk, contentLogFolder=str(tmp_path / "logs"))
    assert run.status is RunStatus.COMPLETED
    assert (ids_in(service), vendors.signalled) == (ALL, [250])
    assert calls(service) == [
        ("POST", "token"),
        ("DELETE", "records"),
        *[("POST", "records")] * 3,
        ("POST", "signal"),
    ]
    outputs = (await desk.runs.detail(run.id)).outputs
    assert (outputs["rows"], outputs["records"], outputs["batches"]) == (250, 250, 3)
    log = tmp_path / "logs" / outputs["contentLog"]
    assert sorted(log.read_bytes().splitlines()) == sorted(vendors.batches)
    assert os.name == "nt" or stat.S_IMODE(log.stat().st_mode) == 0o600


async def test_record_by_record_without_clearing_and_with_one_signal_for_all(desk, service, vendors):
    await connect(desk, service.url)
    await transferred(desk, numbers(3), clear="no", maxBatchSize="1", signalUpdate="none")
    assert (sorted(vendors.batches), vendors.signalled) == ([b'[{"Id":%d}]' % each for each in range(4)], [])
    await transferred(desk, numbers(2), dataSource="Materials", signalUpdate="all")
    assert (vendors.signalled, service.sources["Materials"].signalled) == ([4], [2])


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"sql": "SELECT 1 AS id WHERE 0"}, "gives no rows, so Vendors was not cleared"),
        (
            {"sql": numbers(5000), "fields": "id, Id, 1 / (@Value - 4999)"},
            "Row 4,999, the macro of the field id",
        ),
        ({"sql": "SELECT * FROM missing"}, "no such table"),
        ({"dataSource": "No such/one"}, "Check the data source's name"),
        ({"contentLogFolder": str(Path(__file__) / "folder")}, "content log cannot be written"),
        (
            {
                "sql": numbers(5000, "i % 4990 AS id, 'E' AS lang, 'x' AS text"),
                "fields": "id\nlang\ntext",
                "groupByField": "id",
                "languageField": "lang",
                "valueField": "text",
            },
            "Rows 1 and 4,991 are of one localization group",
        ),
    ],
)
async def test_what_goes_wrong_beforehand_leaves_the_target_alone(desk, service, vendors, values, said):
    await connect(desk, service.url)
    run = await transferred(desk, **values)
    assert said in str(run.failure)
    assert str(run.failure).count("Nothing was changed.") == 1
    assert (vendors.batches, vendors.signalled) == ([OLD], [])


async def test_an_empty_result_clears_when_told_to(desk, service, vendors):
    await connect(desk, service.url)
    await transferred(desk, "SELECT 1 AS id WHERE 0", ifEmpty="clear")
    assert (vendors.batches, vendors.signalled) == ([], [0])


async def test_bad_values_are_refused_at_submission(desk, service):
    await connect(desk, service.url)
    for name, value in {"fields": "id, Id, Trim(", "dataSource": "..", "keyField": "other"}.items():
        with pytest.raises(InvalidInput) as error:
            await submit(desk, transfer(**{name: value}))
        assert error.value.field == name


async def test_batches_overlap_within_their_bound_and_a_repeated_key_keeps_its_order(desk, service, vendors):
    dice = random.Random(1)
    service.latency = lambda: dice.uniform(0, 0.02)
    await connect(desk, service.url, parallel_batches=6)
    sql = numbers(120, "i AS id, CASE WHEN i > 100 THEN 0 ELSE i END AS key")
    await transferred(desk, sql, "id, Id\nkey, K", keyField="key", maxBatchSize="2")
    assert 1 < service.most_at_once <= 6
    assert [each["Id"] for each in vendors.records if each["Key"] == 0] == [*range(101, 121)]


async def test_two_transfers_to_one_data_source_take_turns(desk, service, vendors):
    service.latency = 0.03
    await connect(desk, service.url)
    for run in await desk.jobs.submit([transfer(), transfer()]):
        await ended(desk, run.id)
    assert (ids_in(service), vendors.signalled) == (ALL, [250, 250])


async def test_what_was_certainly_not_taken_is_sent_again(desk, service, vendors):
    await connect(desk, service.url)
    service.inject("status", "POST", "records", status=401)
    service.inject("status", "POST", "records", status=429, seconds=1)
    service.inject("status", "POST", "records", status=503, seconds=0)
    service.inject("drop", "POST", "signal")
    run = await transferred(desk, clear="no", maxBatchSize="50")
    assert (run.status, ids_in(service), vendors.signalled) == (RunStatus.COMPLETED, [0, *ALL], [251])
    _rejected, first, second, *_ = (each.time for each in service.requests if each.path.endswith("records"))
    assert second - first >= 1
    assert service.keycloak.tokens_issued > 1


async def test_after_the_services_own_error_it_starts_over_from_the_clear(desk, service, vendors):
    await connect(desk, service.url)
    service.inject("status", "POST", "records", after_effect=True, times=2)
    assert (await transferred(desk)).status is RunStatus.COMPLETED
    assert (ids_in(service), vendors.signalled, calls(service).count(("DELETE", "records"))) == (
        ALL,
        [250],
        3,
    )


@pytest.mark.parametrize(
    ("fault", "clear", "said"),
    [
        ({"kind": "drop"}, "yes", "may still be working"),
        ({"kind": "hang"}, "yes", "did not answer within 0.5 s"),
        ({"kind": "status", "status": 504}, "yes", "may still be working"),
        ({"kind": "html"}, "yes", "a web page"),
        ({"kind": "status", "status": 500}, "no", "can double records"),
    ],
)
async def test_a_batch_of_unknown_fate_is_never_sent_again(desk, service, vendors, fault, clear, said):
    await connect(desk, service.url, request_timeout=0.5 if fault["kind"] == "hang" else 100.0)
    service.inject(method="POST", path="records", after_effect=True, **fault)
    job = structs.replace(transfer(clear=clear), policy=Policy(restarts=1, restart_delay_seconds=0))
    run = await ended(desk, await submit(desk, job))
    assert (run.status, run.restarted_as, vendors.signalled) == (RunStatus.ERROR, None, [])
    assert said in str(run.failure)
    assert calls(service).count(("POST", "records")) == 1


async def test_a_refused_batch_is_named_and_nothing_is_signalled(desk, service, vendors):
    await connect(desk, service.url)
    service.inject("status", "POST", "records", status=413)
    run = await transferred(desk)
    assert "records 1 to 100 with HTTP 413" in run.failure.cause
    assert "Vendors was cleared, and has accepted 0 of 250 records" in run.failure.cause
    assert (run.failure.remedy, vendors.signalled) == (
        "Lower the batch size. It is safe to run it again.",
        [],
    )


async def test_a_kill_does_not_wait_for_retry_after(desk, service, vendors):
    await connect(desk, service.url)
    service.inject("status", "POST", "records", status=429, seconds=600)
    run_id = await submit(desk, transfer())
    await until(lambda: ("POST", "records") in calls(service))
    await desk.runs.command(run_id, "kill")
    run = await ended(desk, run_id)
    assert (run.status, vendors.signalled) == (RunStatus.KILLED, [])
    assert "was cleared, and has accepted 0 of 250" in run.failure.cause


async def test_a_wrong_realm_is_explained_in_keycloaks_terms(desk, service):
    connection = await connect(desk, service.url, realm="other")
    assert "base path" in (await transferred(desk)).failure.remedy
    checks = [check async for check in desk.connections.test(connection)]
    assert [check.step for check in checks if check.result is CheckResult.FAILED] == ["token"]


@pytest.mark.parametrize(
    ("settings", "start"),
    [({}, "/auth"), ({"keycloak_base_path": "/"}, ""), ({"keycloak_url": "https://sso.test/auth/"}, "/auth")],
)
def test_the_token_url(settings, start):
    saved = LOOKUP.cleaned(service_draft("sso.test", realm="a b", **settings))
    assert saved.token_url == f"https://sso.test{start}/realms/a%20b/protocol/openid-connect/token"
    assert saved.socket_timeout == 100


async def test_a_plain_service_with_routes_of_its_own(desk, monkeypatch):
    seen = []

    class Plain(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append((self.command, self.path, body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"access_token": "t"}')

        do_PUT = do_POST

        def log_message(self, *_):
            pass

    monkeypatch.setenv(SECRET_VARIABLE, "any")
    routes = {
        "clear_route": "post /wipe?of={name}",
        "records_route": "PUT /{name}",
        "signal_route": "/{name}/done",
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Plain) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        await connect(desk, f"http://127.0.0.1:{server.server_port}/v2/", parallel_batches=4, **routes)
        await transferred(desk, dataSource="a/b ü")
        server.shutdown()
    name = "a%2Fb%20%C3%BC"
    assert [each[:2] for each in seen[1:]] == [
        ("POST", f"/v2/wipe?of={name}"),
        *[("PUT", f"/v2/{name}")] * 3,
        ("POST", f"/v2/{name}/done"),
    ]


async def test_batches_go_through_the_proxy_and_only_to_a_trusted_host(desk, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secrets = {Secret.CLIENT_SECRET: CLIENT_SECRET, Secret.PROXY_PASSWORD: "word"}
    with LookupSimulator(ssl_context=context) as secure, LookupSimulator() as keycloak:
        async with tinyproxy(tmp_path, secure.port, "BasicAuth me word") as proxy:
            draft = await connect(desk, secure.url, proxy=proxy, proxy_user="me")
            draft = draft.with_values({"secret_home": SecretHome.MEMORY, "keycloak_url": keycloak.url})
            draft = await desk.connections.save(draft, secrets)
            assert "certificate" in (await transferred(desk, clear="no")).failure.cause
            assert secure.requests == []
            trusting = {"ca_file": str(tmp_path / "ca.pem"), "keycloak_url": secure.url}
            await desk.connections.save(draft.with_values(trusting), secrets)
            assert (await transferred(desk)).failure is None
        assert ids_in(secure) == ALL


async def test_postgresql_by_a_connection_string_keeps_its_types(desk, service, vendors, monkeypatch):
    server = postgres.new_database()
    monkeypatch.setenv(postgres.PASSWORD_VARIABLE, postgres.PASSWORD)
    await connect(desk, service.url)
    text = f"Provider=PostgreSQL;Host=127.0.0.1;Port={server.port};Database={server.name};"
    text += "UID=loader;PWD=%Password%"
    secret = {"secret_home": SecretHome.ENVIRONMENT, "secret_env": postgres.PASSWORD_VARIABLE}
    await desk.connections.save(Connection(kind="sql", name="PG", url=text, **secret), {})
    sql = "SELECT 12345678901234567890.1200, true, date '2024-01-02', NULL, 'ab'::bytea, ARRAY[1], '007'"
    await transferred(desk, sql, "\n".join(f"Column {n}, c{n}" for n in range(1, 8)), source="PG")
    assert [*vendors.records[0].values()] == [
        *(Decimal("12345678901234567890.1200"), True, "2024-01-02", None, "YWI=", [1], "007")
    ]


async def test_the_demos_templates_can_be_previewed(idle_desk, tmp_path):
    async with in_the_demo(idle_desk, tmp_path):
        templates = await idle_desk.templates.find("Vendors for invoices", "Materials for invoices")
        vendors, materials = idle_desk.templates.submissions(templates, {})
        first, second = [
            await idle_desk.jobs.preview_result(each.kind, each.values) for each in (vendors, materials)
        ]
    assert json.loads(first.json)[0]["Address"] == {"City": "Lyon", "Country": "FR"}
    assert [len(each["Localization"]) for each in json.loads(second.json)] == [3] * 10


def test_a_token_that_the_service_quotes_is_not_repeated():
    token = "eyJ" + "x" * 3000
    answer = Answer("POST", "https://a.example/", 400, httpx.Headers(), f"Bad: Bearer {token}".encode())
    with pytest.raises(Refused, match=r"Bad: Bearer \(token\)"):
        require_accepted(answer, "record 1", token)


async def test_a_clear_whose_answer_is_lost_says_that_the_target_may_be_empty(desk, service, vendors):
    await connect(desk, service.url)
    service.inject("drop", "DELETE", "records", after_effect=True)
    assert "Vendors may have been cleared" in (await transferred(desk)).failure.cause
    assert (vendors.count, vendors.signalled) == (0, [])
