import re
from datetime import UTC

import httpx
import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dsdesk.connectors.datasphere.api import path
from dsdesk.connectors.datasphere.flow_status import read_flow_status
from dsdesk.connectors.datasphere.logs import Log, moment
from dsdesk.model.connection import Connection
from dsdesk.model.connection_kinds import DATASPHERE
from dsdesk.model.errors import InvalidInput
from dsdesk.model.run import State
from dsdesk.processes.log_text import section

WORDS = [
    "status",
    "state",
    "datasets",
    "objects",
    "name",
    "source",
    "target",
    "error",
    "since",
    "FAILED",
    "Active",
]
words = st.sampled_from(WORDS) | st.text(max_size=8)
any_json = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=20,
)
spellings = st.sampled_from([str, str.upper, str.lower, lambda text: text.upper().replace(" ", "_")])
STATES = {
    "Delta Running": State.RUNNING,
    "Retrying": State.RUNNING,
    "Paused": State.PAUSED,
    "Completed": State.COMPLETED,
    "Failed": State.FAILED,
    "Error": State.FAILED,
    "Not Running": State.UNKNOWN,
}
VALID = {"name": "A", "url": "https://a.example", "token_url": "https://a.example/token", "client_id": "c"}


def cleaned_with(field, text):
    try:
        return DATASPHERE.cleaned(Connection(**VALID | {field: text}))
    except InvalidInput:
        return None


@given(any_json | st.fixed_dictionaries({"datasets": st.lists(any_json, max_size=3)}))
def test_any_answer_is_read_and_none_without_a_known_state_is_readable(answer):
    status = read_flow_status(answer)
    assert all(re.fullmatch(r"[^\x00-\x1f\x7f-\x9f]+", item.name) for item in status.objects)
    assert not status.is_readable or "FAILED" in str(answer) or "Active" in str(answer)


@given(
    st.lists(st.sampled_from(list(STATES)), min_size=1),
    spellings,
    st.sampled_from(["Status", "Object State"]),
    st.booleans(),
)
def test_object_states_are_read_in_any_spelling(states, spell, key, wrapped):
    answer = {
        spell("Datasets"): [{spell("Source"): f"T{n}", spell(key): spell(s)} for n, s in enumerate(states)]
    }
    status = read_flow_status({"result": answer} if wrapped else answer)
    assert [item.state for item in status.objects] == [STATES[state] for state in states]
    assert status.is_readable == ("Not Running" not in states)


def test_a_finished_initial_load_does_not_hide_a_failed_delta():
    dataset = {"source": "A", "initialLoadStatus": "COMPLETED", "deltaLoadStatus": "FAILED"}
    assert read_flow_status({"datasets": [dataset]}).objects[0].state is State.FAILED


@given(st.text() | st.datetimes(timezones=st.none() | st.timezones()).map(str))
def test_a_time_is_utc_or_absent(text):
    found = moment(text)
    assert found is None or found.tzinfo is UTC


@given(
    st.lists(
        st.fixed_dictionaries(
            {},
            optional={
                key: st.text() | st.just("a\r\n== b\x1b")
                for key in ("severity", "text", "timestamp", "details")
            },
        )
    ),
    st.text(),
)
def test_each_message_is_one_entry_and_none_passes_for_a_heading(messages, status):
    log = msgspec.convert({"status": status, "messages": messages}, Log)
    lines = section("TC", log, 1).split("\n")
    assert sum(line.startswith("==") for line in lines) == 1
    assert sum(line[:1] not in ("", " ") for line in lines) == 1 + len(messages)
    assert not any(control in "".join(lines) for control in "\r\x1b")
    assert (log.state is State.COMPLETED) == (status.strip().upper() == "COMPLETED")


@given(st.text(min_size=2) | st.sampled_from(["..", "a/../b", "a?b#c"]))
def test_a_name_stays_one_path_segment(name):
    assert httpx.URL("https://a.example" + path("run", name, "x")).raw_path.count(b"/") == 3


pieces = st.sampled_from(
    [
        "https://",
        "http://",
        "a",
        "B.example",
        "999.1.1.1",
        "127.0.0.1",
        "[::1]",
        ":",
        "0",
        "443",
        "/",
        "@",
        "é",
        "xn--",
        ".",
        "#",
        " ",
    ]
)
addresses = st.lists(pieces, max_size=5).map("".join)


@given(st.sampled_from(["url", "flow_url", "token_url", "authorize_url", "proxy"]), addresses)
@example("url", "999.1.1.1")
@example("url", "xn--a.example")
@example("url", "a\N{CYRILLIC SMALL LETTER A}.example")
def test_a_cleaned_address_can_be_requested_and_is_never_plain_http(field, text):
    if not (cleaned := cleaned_with(field, text)):
        return
    assert DATASPHERE.cleaned(cleaned) == cleaned
    if (address := getattr(cleaned, field)) not in ("", "system"):
        url = httpx.URL(address)
        assert (url.host.isascii(), url.userinfo) == (True, b"")
        assert url.scheme == "https" or field == "proxy" or url.host in ("127.0.0.1", "::1")


@given(st.sampled_from(["name", "partition", "client_id", "client_expires"]), st.text())
@example("partition", "ǰ")
def test_cleaning_twice_changes_nothing(field, text):
    if cleaned := cleaned_with(field, text):
        assert DATASPHERE.cleaned(cleaned) == cleaned


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("name", " "),
        ("url", "http://tenant.example"),
        ("token_url", "https://user:secret@a.example"),
        ("redirect_uri", "http://elsewhere.example/"),
        ("socket_timeout", float("nan")),
        ("requests_per_minute", 0),
        ("client_expires", "0001-01-01"),
    ],
)
def test_a_bad_field_is_named(field, value):
    with pytest.raises(InvalidInput) as raised:
        DATASPHERE.cleaned(Connection(**VALID | {"authorize_url": "a.example", field: value}))
    assert raised.value.field == field
