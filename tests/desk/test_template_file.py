import copy
import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.desk import template_file
from dsdesk.model.errors import InvalidInput
from tests.support import ROOT

ENTRY = {
    "name": "Nächtlich",
    "kind": "RunTaskChain",
    "partition": "GLOBAL",
    "application": "Finance.Close",
    "description": "Closes",
    "defaults": {
        "connection": "Test",
        "space": "S",
        "downloadLogs": "A",
        "inputParameters": {"P": "${today}"},
    },
    "policy": {"restarts": 2, "overdueSeconds": 600},
}


def document(*entries, **more):
    return json.dumps(
        {"format": "dsdesk-templates", "version": 1, "templates": entries} | more, ensure_ascii=True
    )


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "t.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return template_file.read(path, date(2027, 1, 4))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_written_file_reads_back_however_an_editor_saves_it(read, encoding):
    found = read(document(ENTRY))
    assert read(template_file.written(found).decode().replace("\n", "\r\n").encode(encoding)) == found


def test_the_example_in_the_manual_is_read(read):
    manual = (ROOT / "docs" / "templates.md").read_text(encoding="utf-8")
    (found,) = read(manual.partition("```json")[2].partition("```")[0])
    assert (found.name, found.policy.restarts) == ("Nightly close", 2)


def test_a_file_written_by_hand_is_understood(read):
    text = document(
        {
            "name": " Na\u0308chtlich\xa0neu ",
            "kind": "task-chain",
            "partition": "su\u0308d",
            "description": None,
            "defaults": {
                "space": "fin",
                "downloadLogs": "all",
                "inputParameters": {"RATE": "X", "ASK": None},
            },
        }
    )
    (found,) = read(text.replace('"X"', "1.10"))
    assert found.label == "SÜD.Nächtlich neu"
    assert found.defaults == {
        "space": "FIN",
        "downloadLogs": "A",
        "inputParameters": {"RATE": "1.10", "ASK": ""},
    }


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("{", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (b'{"a": "\xe4"}', "not valid JSON"),
        ("[]", "not a file of dsdesk templates"),
        ('{"format": "dsdesk-templates"}', 'lacks "version"'),
        ('{"format": 1, "format": 2}', "'format' stands twice"),
        (document(version=2), "has version 2.* Upgrade"),
        (document(templates={}), "must be a list"),
        (document(ENTRY, ENTRY | {"name": "NA\u0308CHTLICH"}), "Template 2 .*same partition and name"),
        (document(ENTRY | {"kind": "Other"}), "no job kind 'Other'"),
        (document(ENTRY | {"default": {}}), "unknown field `default`"),
        (document(ENTRY | {"name": "a\x1b[2J"}), "\\(a\ufffd.2J\\) in t.json: Name .*invisible"),
        (document(ENTRY | {"defaults": {"spaces": "S"}}), "no parameter 'spaces'"),
        (document(ENTRY | {"defaults": {"space": {"a": None}}}), "must be text"),
        (document(ENTRY | {"defaults": {"inputParameters": {"P": True}}}), "give 'P' as text"),
        (document(ENTRY | {"defaults": {"inputParameters": {"P": "${soon}"}}}), "unknown date 'soon'"),
        (document(ENTRY | {"policy": {"overdueSeconds": float("nan")}}), "between 0 and 30 days"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named(read, content, said):
    with pytest.raises(InvalidInput, match=said):
        read(content)


texts = st.sampled_from(["", "${", "\ud800", "1e999", "name", "space", "restarts"]) | st.text(max_size=4)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=500)
@given(st.data(), values)
def test_any_damage_gives_templates_that_export_again_or_a_clear_error(read, data, value):
    entry = copy.deepcopy(ENTRY)
    holder = data.draw(
        st.sampled_from([entry, entry["defaults"], entry["defaults"]["inputParameters"], entry["policy"]])
    )
    holder[data.draw(st.sampled_from(list(holder)) | texts)] = value
    try:
        found = read(document(entry))
    except InvalidInput as error:
        found = str(error).encode()
    if isinstance(found, bytes):
        assert found.startswith(b"Template 1")
    else:
        assert read(template_file.written(found)) == found
