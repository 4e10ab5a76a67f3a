import json
import ssl
import sys
from datetime import UTC, datetime

import pytest
import trustme

from dsdesk.connectors import notifier
from dsdesk.desk.desk import open_desk
from dsdesk.model.alert import USUAL_ALERTS, Alert, AlertKind, Channel
from dsdesk.model.connection import SecretHome
from dsdesk.model.errors import DeskError, InvalidInput, NotDelivered
from dsdesk.model.message import KILL, RETRY
from dsdesk.simulator.datasphere import FlowObject, Task
from dsdesk.store.profile import Profile
from tests.desk.receivers import mail_server, webhook
from tests.support import chain_job, ended, flow_job, run_when, submit, until

TOKEN = "t0ps3cr3t"
MARKUP = "<!channel> <at>boss</at> [click](http://127.0.0.1/) <b>bold</b> \x1b[31m"
ALERT = Alert(kind=AlertKind.ERROR, title=MARKUP, text=MARKUP, at=datetime.now(UTC))
MAIL = "?from=desk@example.test&to=operator@example.test"


def send(address):
    notifier.send(address, ALERT, allow_unencrypted=False)


@pytest.fixture
def tls(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context


@pytest.fixture
def trust(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("Only on Linux can a variable name the system's trust store")
    return lambda: monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))


@pytest.fixture
async def hook(idle_desk, connection, tenant, monkeypatch):
    """The channel Ops, a chain that fails once, and a flow with an object that fails."""
    tenant.add_chain("S", "TC", [Task("V", fails="no memory", failing_attempts=1)])
    tenant.add_flow("S", "RF", [FlowObject("GOOD"), FlowObject("BAD", fails_after=0)])
    with webhook() as server:
        monkeypatch.setenv("HOOK", f"http://{server.host}/{TOKEN}")
        await idle_desk.channels.save(
            Channel(name="Ops", secret_home=SecretHome.ENVIRONMENT, secret_env="HOOK")
        )
        yield server


async def noted(desk, run_id, start):
    return [entry.text for entry in await desk.runs.activity(run_id) if entry.text.startswith(start)]


def test_a_webhook_is_called_with_its_own_path_and_query():
    with webhook() as server:
        send(f"http://{server.host}/a%2Fb/?Token=a%2Bb&method=put")
    assert server.paths == ["/a%2Fb/?Token=a%2Bb&method=put"]
    assert server.received[0]["message"] == MARKUP.replace("\x1b", "\ufffd")


@pytest.mark.parametrize("status", [302, 401, 500])
def test_a_redirect_or_refusal_is_no_delivery(status):
    with webhook() as server:
        server.status = status
        with pytest.raises(NotDelivered, match=r"^Webhook could not") as raised:
            send(f"http://{server.host}/{TOKEN}")
    assert TOKEN not in str(raised.value)


def test_mail_is_plain_text_and_escaped_where_html_is_asked_for():
    with mail_server() as server:
        send(f"mailto://{server.host}{MAIL}")
        send(f"mailto://{server.host}{MAIL}&format=html")
    plain, html = server.received
    assert (plain["To"], plain.get_content_type()) == ("operator@example.test", "text/plain")
    assert "<b>bold</b>" in plain.get_content()
    assert "&lt;b&gt;bold" in html.get_body(("html",)).get_content()
    assert "<b>" not in html.get_body(("html",)).get_content()


@pytest.mark.parametrize(
    ("serving", "address"), [(webhook, "https://{}/"), (mail_server, f"mailtos://{{}}{MAIL}&mode=ssl")]
)
def test_certificates_are_checked_against_the_system_store(tls, trust, serving, address):
    with serving(tls) as server:
        with pytest.raises(NotDelivered):
            send(address.format(server.host))
        trust()
        send(address.format(server.host))
    assert len(server.received) == 1


def test_teams_gets_no_mention_or_link_from_remote_text(tls, trust):
    trust()
    with webhook(tls) as server:
        send(f"workflows://{server.host}/workflow/signature")
    card = server.received[0]["attachments"][0]["content"]
    assert "entities" not in card["msteams"]
    assert len(card["body"]) == 2
    for block in card["body"]:
        assert "boss" in block["text"]
        assert not any(markup in block["text"] for markup in ("<at>", "[click](", "\x1b"))


@pytest.mark.parametrize(
    "address", ["slack://T1/B2/c3", "slack://T1/B2/c3?blocks=yes", "slack://T1/22/c3?mode=trigger"]
)
def test_slack_gets_no_mention_from_remote_text(address, monkeypatch):
    with webhook() as server:
        for name in ("webhook_url", "workflow_url", "workflow_trigger_url"):
            monkeypatch.setattr(f"apprise.plugins.slack.NotifySlack.{name}", f"http://{server.host}")
        send(address)
    assert "&lt;!channel&gt;" in json.dumps(server.received)
    assert "<" not in json.dumps(server.received)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        (f"http://hooks.example.test/{TOKEN}", "without verified encryption"),
        (f"jsons://hooks.example.test/{TOKEN}?verify=no", "without verified encryption"),
        (f"mailto://user:{TOKEN}@example.test", "without verified encryption"),
        (f"hooks.example.test/{TOKEN}", "not one that notifications"),
        (f"https://[{TOKEN}", "not one that notifications"),
        (f"https://?{TOKEN}", "not one that notifications"),
    ],
)
def test_a_bad_address_is_refused_without_being_repeated(address, said):
    with pytest.raises(InvalidInput, match=said) as raised:
        notifier.service_of(address, allow_unencrypted=False)
    assert TOKEN not in str(raised.value)


@pytest.mark.parametrize(
    ("address", "service"),
    [
        ("https://hooks.slack.com/services/T1/B2/c3", "Slack"),
        (
            "https://x.westeurope.logic.azure.com:443/workflows/a1/triggers/manual/paths/invoke?sig=b2",
            "Teams",
        ),
        ("mailtos://user:password@example.com?smtp=mail.example.com&to=ops@example.com", "E-Mail"),
        (" HTTPS://hooks.example.test/in ", "Webhook"),
    ],
)
def test_a_pasted_address_is_recognised_without_sending_anything(address, service):
    assert service in notifier.service_of(address, allow_unencrypted=False)


async def test_without_the_extra_no_channel_can_be_added(idle_desk, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(DeskError, match=r"pip install .*\[notify\]"):
        await idle_desk.channels.save(
            Channel(name="Ops", secret_home=SecretHome.ENVIRONMENT, secret_env="UNSET")
        )


async def test_an_event_is_sent_once_across_restarts(idle_desk, hook, home, clock):
    async with idle_desk.driving():
        flow = await submit(idle_desk, flow_job())
        await until(lambda: noted(idle_desk, flow, "Notified Ops"))
    async with open_desk(Profile(home), clock=clock) as again, again.driving():
        clock.jump(minutes=1)
        now = clock.now()
        await run_when(again, flow, lambda run: run.checked_at > now)
        chain = await submit(again, chain_job())
        await until(lambda: noted(again, chain, "Notified Ops"))
    assert [each["title"] for each in hook.received] == [
        "dsdesk: 1 replication failed in RF",
        "dsdesk: TC ended in error",
    ]
    assert "no memory" in hook.received[1]["message"]
    assert len(await idle_desk.channels.for_the_desktop(USUAL_ALERTS)) == 2
    assert not await idle_desk.channels.for_the_desktop(USUAL_ALERTS)


async def test_a_failed_delivery_is_shown_and_tried_again_after_a_restart(idle_desk, hook, home, clock):
    hook.status = 503
    async with idle_desk.driving():
        chain = await submit(idle_desk, chain_job())
        await until(lambda: noted(idle_desk, chain, "Could not notify Ops yet"))
    assert "did not accept" in (await idle_desk.channels.find("ops")).trouble
    hook.status = 200
    clock.jump(hours=1)
    async with open_desk(Profile(home), clock=clock) as again, again.driving():
        await until(lambda: noted(again, chain, "Notified Ops"))
    assert len(hook.received) == 1
    assert not (await idle_desk.channels.find("ops")).trouble


async def test_delivery_is_given_up_in_the_end_and_the_run_says_so(idle_desk, hook, clock):
    hook.status = 503
    async with idle_desk.driving():
        chain = await submit(idle_desk, chain_job())
        await ended(idle_desk, chain)
    clock.jump(minutes=15)
    while await idle_desk.channels.deliver_round():
        clock.jump(minutes=15)
    assert len(hook.refused) == 100
    said = await noted(idle_desk, chain, "Could not")
    assert [text.partition(":")[0] for text in said] == ["Could not notify Ops yet", "Could not notify Ops"]


async def test_a_deferred_message_reminds_once_when_its_time_has_come(hook, desk, clock):
    flow = await run_when(desk, await submit(desk, flow_job()), lambda run: run.needs_reply)
    await desk.messages.defer(flow.last_message_id, minutes=30)
    clock.jump(minutes=20)
    await desk.messages.remind()
    assert len(await desk.channels.for_the_desktop(USUAL_ALERTS)) == 0
    clock.jump(minutes=11)
    await until(lambda: len(hook.received) == 2)
    await desk.messages.remind()
    assert [alert.title for alert in await desk.channels.for_the_desktop(USUAL_ALERTS)] == [
        "Reminder: 1 replication failed in RF"
    ]
    assert hook.received[1]["title"] == "dsdesk: Reminder: 1 replication failed in RF"


async def test_activity_says_who_did_what_and_why(hook, desk, tenant):
    tenant.add_chain("S", "SLOW", [Task("V", gate="never")])
    chain, slow, flow = await desk.jobs.submit([chain_job(), chain_job("SLOW"), flow_job()], note="month-end")
    await ended(desk, chain.id)
    await run_when(desk, slow.id, lambda run: run.log_id)
    flow = await run_when(desk, flow.id, lambda run: run.needs_reply)
    for giving in (
        desk.runs.command(chain.id, RETRY, note="more memory"),
        desk.runs.command(slow.id, KILL, note="wrong day"),
        desk.messages.reply(flow.last_message_id, "complete", note="known"),
    ):
        await desk.runs.outcome(await giving)
    for run, word, note in (
        (chain, "Retry", "more memory"),
        (slow, "Cancel", "wrong day"),
        (flow, "Complete Job", "known"),
    ):
        first, second = [
            entry for entry in await desk.runs.activity(run.id) if entry.actor == desk.parts.actor
        ]
        assert (first.text, first.note, second.note) == ("Submitted", "month-end", note)
        assert word in second.text
        assert first.at < second.at
