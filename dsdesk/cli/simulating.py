"""`simulator`, which serves one simulated system until it is stopped."""

import contextlib
import os
import time
from typing import TYPE_CHECKING, NamedTuple

import click

from dsdesk.model.connection_kinds import KINDS

if TYPE_CHECKING:
    from dsdesk.simulator.hosting import LoopbackServer


class _System(NamedTuple):
    server: "LoopbackServer"
    secret: str
    # In these, URL stands for the server's address.
    options: str
    job: str


def _datasphere(port: int) -> _System:
    from dsdesk.simulator.datasphere import CLIENT_SECRET, TECHNICAL_CLIENT_ID, Simulator, demo_tenant

    return _System(
        Simulator(demo_tenant(), port),
        CLIENT_SECRET,
        f"--token-url URL/oauth/token --client-id '{TECHNICAL_CLIENT_ID}'",
        "task-chain --space SHARED --name TC_Master_Data",
    )


def _bw(port: int) -> _System:
    from dsdesk.simulator.bw import CLIENT, PASSWORD, USER, Simulator, demo_warehouse

    return _System(
        Simulator(demo_warehouse(), port),
        PASSWORD,
        f"--client {CLIENT} --user {USER}",
        "open-hub --destination ZOH_SALES --chain ZPC_SALES_EXPORT --file sales.csv",
    )


def _lookup(port: int) -> _System:
    from dsdesk.simulator.lookup import CLIENT_ID, CLIENT_SECRET, REALM, LookupSimulator

    return _System(
        LookupSimulator(port=port),
        CLIENT_SECRET,
        f"--keycloak-url URL --realm {REALM} --client-id {CLIENT_ID}",
        "lookup-transfer --source YOUR_SQL_CONNECTION --select 'SELECT 1 AS ID' "
        "--data-source Vendors --field ID,Id",
    )


def _cluster(port: int) -> _System:
    from dsdesk.simulator.pipeline import PASSWORD, TENANT, USER, Simulator, demo_cluster

    return _System(
        Simulator(demo_cluster(), port),
        PASSWORD,
        f"--tenant {TENANT} --user {USER}",
        "cluster-graph --name com.acme.cluster.prices",
    )


_SYSTEMS = {"datasphere": _datasphere, "bw": _bw, "lookup": _lookup, "data-intelligence": _cluster}


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option(
    "--system", "kind", type=click.Choice(list(_SYSTEMS)), default="datasphere", help="[default: datasphere]"
)
def simulator(port: int, kind: str) -> None:
    """Run a simulated Datasphere tenant, or another system, on this computer."""
    system = _SYSTEMS[kind](port)
    try:
        server = system.server.start()
    except OSError as error:
        raise click.ClickException(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.") from error
    name = "Simulator" if kind == "datasphere" else f"Simulated-{kind}"
    variable = "SIMULATOR_SECRET" if kind == "datasphere" else f"{kind.upper().replace('-', '_')}_SECRET"
    options = f"--url URL {system.options}".replace("URL", server.url)
    click.echo(f"Simulating {KINDS[kind].leads_to} at {server.url}. Ctrl+C stops it. In another terminal:\n")
    click.echo(f"  export {variable}='{system.secret}'")
    click.echo(f"  dsdesk connection add {kind} {name} {options} --secret-env {variable}")
    click.echo(f"  dsdesk run {system.job.replace(' ', f' --connection {name} ', 1)}")
    with contextlib.suppress(KeyboardInterrupt), server:
        while True:
            time.sleep(3600)
