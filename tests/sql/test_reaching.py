"""Drivers, passwords, TLS, and databases that are not there."""

import os
import sys

import pytest

from dsdesk.connectors.diagnosis import diagnose
from dsdesk.model.connection import SecretHome
from dsdesk.model.run import RunStatus
from tests.connectors.signing import free_port
from tests.postgres import HOST_NAME, PASSWORD, PASSWORD_VARIABLE
from tests.sql.rig import Warehouse, connect, counting
from tests.support import ended, run_when, until


async def checks(desk, url, **fields):
    connection = await connect(desk, f"C{len(await desk.connections.listed())}", url, **fields)
    found = [check async for check in diagnose(desk.parts.client.session(connection))]
    return "; ".join(f"{check.step} {check.result}: {check.text} {check.remedy}" for check in found)


async def test_a_connection_test_names_the_step_that_fails(idle_desk, postgres, monkeypatch):
    desk = idle_desk
    assert (await checks(desk, postgres.url)).count("passed") == 3
    assert "connect failed: C1 refuses" in await checks(desk, postgres.url + "_gone")
    monkeypatch.setenv("PGPASSWORD", os.environ[PASSWORD_VARIABLE])
    assert "wants a password" in await checks(desk, postgres.url, secret_home=SecretHome.NONE)
    assert "with which dsdesk does not work" in await checks(desk, "oracle://u@127.0.0.1/d")
    monkeypatch.setenv(PASSWORD_VARIABLE, "not the one")
    assert "rejected the user or the password" in await checks(desk, postgres.url)


@pytest.mark.parametrize(
    ("scheme", "module", "extra"), [("hana", "hdbcli", "hana"), ("mssql", "pyodbc", "sqlserver")]
)
async def test_a_missing_driver_is_named(idle_desk, monkeypatch, scheme, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install "dsdesk[{extra}]"' in await checks(
        idle_desk, f"{scheme}://u@127.0.0.1:{free_port()}/d"
    )


async def test_tls_is_verified_unless_the_url_says_otherwise(idle_desk, postgres):
    def named(host, more=""):
        return postgres.url.replace("127.0.0.1", host) + f"?hostaddr=127.0.0.1{more}"

    trusted = f"&sslrootcert={postgres.ca_file}"
    assert "No verified connection" in await checks(idle_desk, named(HOST_NAME))
    assert "does not match host name" in await checks(idle_desk, named("other.test", trusted))
    assert "read passed" in await checks(idle_desk, named(HOST_NAME, trusted))
    assert "read passed" in await checks(idle_desk, named(HOST_NAME, "&sslmode=require"))


async def test_a_mistyped_path_makes_no_file(lite, desk, tmp_path):
    typo = tmp_path / "typo #1 100%.db"
    await lite.create()
    await connect(desk, "Typo", f"sqlite:///{str(typo).replace('%', '%25')}")
    assert f"There is no file {typo}." in await lite.fails("load-sql", source="Typo", sql="SELECT 1")
    assert "There is no file" in await lite.fails("activate", connection="Typo")
    assert not list(tmp_path.glob("typo*"))
    await lite.create(connection="Typo")
    assert list(tmp_path.glob("typo*")) == [typo]


async def test_an_unreachable_database_ends_in_error(desk, clock, postgres, home):
    await connect(desk, "DWH", f"postgresql://u@127.0.0.1:{free_port()}/d")
    run_id = await Warehouse(desk, postgres).submit("load-sql", sql=counting(1))
    await run_when(desk, run_id, lambda run: run.trouble)
    clock.jump(seconds=31)
    run = await ended(desk, run_id)
    assert (run.status, run.failure.cause) == (RunStatus.ERROR, "DWH cannot be reached. Nothing was started.")
    assert not any(PASSWORD.encode() in file.read_bytes() for file in home.iterdir())


async def test_a_missing_password_waits_for_a_sign_in(server, desk, clock, monkeypatch):
    monkeypatch.delenv(PASSWORD_VARIABLE)
    run_id = await server.submit("create-datastore", columns="id int", key="id")
    run = await run_when(desk, run_id, lambda run: run.needs_sign_in)
    assert run.status is RunStatus.QUEUED
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    assert (await ended(desk, run_id)).status is RunStatus.COMPLETED


async def test_a_wrong_password_is_not_repeated(server, desk, monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "not the one")
    for _task in range(2):
        assert "rejected the user or the password" in await server.fails("activate")
    assert "was not asked again" in await server.log(2)
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    await server.create()


async def test_a_load_whose_connection_is_lost_fails_and_leaves_nothing(server, desk):
    await server.create()
    run_id = await server.submit("load-sql", sql=counting(10**9))
    await until(
        lambda: server.run(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_progress_copy WHERE datname = current_database()"
        )
    )
    assert (await ended(desk, run_id)).failure.cause == "The connection to PG was lost. Nothing was changed."
    assert server.run("SELECT count(*) FROM orders_inbound") == [(0,)]
