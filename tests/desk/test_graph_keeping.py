import json

import pytest
from msgspec import structs

from dsdesk.connectors import inline_secrets
from dsdesk.diagram.graph import passwords
from dsdesk.model.errors import InvalidInput
from tests.connectors.real_parts import gnome_keyring
from tests.desk.warehouse import database
from tests.graph_files import exported, graph_file, imported, tapped

SECRET = "s3cret-Pa55"


def with_passwords(secret=SECRET):
    config = {
        "connection": {"connectionProperties": {"user": "LOADER", "password": secret}},
        "url": secret and f"postgres://loader:{secret}@db.example/sales",
        "headers": [{"name": "apiKey", "value": secret}],
        "maxTokens": 5,
        "token": "${token}",
    }
    return graph_file({"a": ("their.own", {"config": config})}, properties={"secretKey": secret})


def profile_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_published_graphs_survive_the_store(idle_desk, samples):
    for path in (samples / "graphs").glob("*.json"):
        saved = await idle_desk.graphs.save(await idle_desk.graphs.read(path))
        found = await idle_desk.graphs.find(saved.name)
        assert exported(idle_desk, found) == json.loads(path.read_bytes())
        assert all(each.is_warning for each in (await idle_desk.graphs.dialect()).problems_of(found))
    assert len(await idle_desk.graphs.listed()) > 10


async def test_passwords_move_to_the_keyring_and_leave_it_with_the_last_graph(
    idle_desk, tmp_path, home, monkeypatch
):
    graphs = idle_desk.graphs
    with gnome_keyring(monkeypatch) as keyring:
        saved = await imported(idle_desk, tmp_path, with_passwords())
        assert keyring.holds(SECRET)
        assert SECRET.encode() not in profile_bytes(home)
        assert exported(idle_desk, saved) == with_passwords("")
        assert "password of a" in graphs.written(saved)[1]
        copy = await graphs.save(await graphs.copy_of(saved))
        await graphs.remove(saved)
        shown = await inline_secrets.revealed(idle_desk.parts.secrets, copy.diagram)
        assert shown.nodes[0].config == with_passwords()["processes"]["a"]["metadata"]["config"]
        await graphs.remove(copy)
        assert not keyring.holds(SECRET)


async def test_without_a_keyring_passwords_are_dropped_with_a_notice(idle_desk, tmp_path, home):
    (path := tmp_path / "a.json").write_text(json.dumps(with_passwords()))
    saved, notice = await idle_desk.graphs.save_with_notice(await idle_desk.graphs.read(path))
    assert notice.startswith("Dropped password of a")
    assert not passwords.found_in(saved.diagram)
    assert SECRET.encode() not in profile_bytes(home)


async def test_a_connection_is_followed_through_a_rename_and_a_deletion(idle_desk, tmp_path):
    def reading(name):
        return graph_file({"a": ("dsdesk.sql.reader", {"config": {"connection": name, "sql": "SELECT 1"}})})

    lost = await imported(idle_desk, tmp_path, reading("Elsewhere"), "lost")
    assert "no connection named" in (await idle_desk.graphs.dialect()).problems_of(lost)[0].text
    connection = await database(idle_desk, "DWH")
    saved = await imported(idle_desk, tmp_path, reading(connection.name))
    assert exported(idle_desk, saved) == reading(connection.name)
    renamed = await idle_desk.connections.save(structs.replace(connection, name="Other"), {})
    assert exported(idle_desk, await idle_desk.graphs.get(saved.id)) == reading(renamed.reference)
    await idle_desk.connections.remove(renamed)
    assert exported(idle_desk, await idle_desk.graphs.get(saved.id)) == reading(connection.name)


@pytest.mark.parametrize("name", ["com..orders", "com/acme", ".orders", " "])
async def test_a_name_must_be_qualified(idle_desk, name):
    with pytest.raises(InvalidInput):
        await idle_desk.graphs.save(structs.replace(idle_desk.graphs.new(), name=name))


async def test_a_file_is_named_by_its_folders(idle_desk, tmp_path):
    (folder := tmp_path / "graphs/com/acme/orders").mkdir(parents=True)
    (folder / "graph.json").write_text(json.dumps(tapped()))
    assert (await idle_desk.graphs.read(folder / "graph.json")).name == "com.acme.orders"
