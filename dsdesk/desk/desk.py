"""One open profile, with everything that can be done to it."""

import contextlib
import logging
from collections.abc import AsyncIterator, Collection
from functools import cached_property
from logging.handlers import RotatingFileHandler
from typing import TYPE_CHECKING

from dsdesk.desk.channels import Channels
from dsdesk.desk.chores import Chores
from dsdesk.desk.connections import Connections
from dsdesk.desk.freshness import Freshness
from dsdesk.desk.jobs import Jobs
from dsdesk.desk.maintenance import Maintenance
from dsdesk.desk.messages import Messages
from dsdesk.desk.overview import Overview
from dsdesk.desk.parts import Parts
from dsdesk.desk.preferences import Preferences
from dsdesk.desk.runs import Runs
from dsdesk.desk.templates import Templates
from dsdesk.desk.timings import Timings
from dsdesk.desk.watches import Watches
from dsdesk.desk.workflows import Workflows
from dsdesk.engine.clock import Clock
from dsdesk.engine.context import Services
from dsdesk.engine.host import Host
from dsdesk.model.errors import Conflict, ProfileError
from dsdesk.model.message import Command
from dsdesk.processes.registry import PROCESSES
from dsdesk.store.events import Changes, Topic, announce
from dsdesk.store.profile import Profile

if TYPE_CHECKING:
    from dsdesk.desk.approvals import Approvals
    from dsdesk.desk.graphs import Graphs
    from dsdesk.desk.schedules import Schedules


class Desk:
    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.profile = parts.profile
        self.feed = parts.feed
        self.clock = parts.clock
        self.settings = Preferences(parts)
        self.connections = Connections(parts)
        self.jobs = Jobs(parts, self.settings)
        self.runs = Runs(parts)
        self.messages = Messages(parts)
        self.templates = Templates(parts, self.settings)
        self.workflows = Workflows(parts, self.settings)
        self.channels = Channels(parts)
        self.timings = Timings(parts)
        self.watches = Watches(parts)
        self.overview = Overview(parts, self.settings)
        self.maintenance = Maintenance(parts)
        chores = Chores(parts, self.channels, self.connections, self.messages, self.settings, self.overview)
        self._services = Services(parts.database, parts.client, parts.clock)
        self._host = Host(self._services, parts.feed, PROCESSES, chores)
        self.fresh = Freshness(parts, self._host, self.runs, self.watches, self.overview, self.connections)

    @cached_property
    def schedules(self) -> "Schedules":
        # Most commands never need them, and start sooner without.
        from dsdesk.desk.schedules import Schedules

        return Schedules(self.parts, self.jobs)

    @cached_property
    def graphs(self) -> "Graphs":
        from dsdesk.desk.graphs import Graphs

        return Graphs(self.parts)

    @cached_property
    def approvals(self) -> "Approvals":
        from dsdesk.desk.approvals import Approvals

        return Approvals(self.parts)

    @property
    def is_driving(self) -> bool:
        return self._host.is_driving

    @property
    def is_driven_elsewhere(self) -> bool:
        return self._host.is_driven_elsewhere

    @property
    def has_stood_in(self) -> bool:
        """Whether it has driven a run for a holder of the engine lock that lacks the secret."""
        return self._host.has_stood_in

    def drives(self, run_id: int) -> bool:
        return self._host.drives(run_id)

    def may_drive(self, run_id: int) -> bool:
        """Whether a sign-in made in this process would reach the run."""
        return self.is_driving or self._host.is_shared(run_id)

    async def can_stand_in(self, run_id: int) -> bool:
        return self._host.is_shared(run_id) and await self._services.has_secrets_of(run_id)

    @property
    def problem(self) -> ProfileError | None:
        """Why no run can move, while that is so."""
        return self._host.problem

    @contextlib.asynccontextmanager
    async def driving(self, first: Collection[int] | None = None) -> AsyncIterator[None]:
        """Drive the profile's runs whenever no other process does.

        A command that is there for certain runs names them. It fires no schedules, since it may leave soon.
        """
        firing = self.schedules.scheduler.running() if first is None else contextlib.nullcontext()
        async with self._host.hosting(first or ()), firing:
            yield

    async def settle(self, commands: Collection[Command]) -> None:
        """Drive until these have been carried out, or have turned out not to apply any more."""
        async with self.driving([command.run_id for command in commands]):
            for command in commands:
                with contextlib.suppress(Conflict):
                    await self.runs.outcome(command)

    async def raise_window(self) -> None:
        await self.parts.database.write(announce, Topic.RAISE_WINDOW)


@contextlib.asynccontextmanager
async def open_desk(
    profile: Profile | None = None, *, clock: Clock | None = None, poll_seconds: float = 0.05
) -> AsyncIterator[Desk]:
    """`poll_seconds` is how soon another process's changes are seen."""
    parts = Parts(profile or Profile(), clock or Clock(), poll_seconds)

    def forget_sessions(changes: Changes) -> None:
        for connection_id in changes.get(Topic.CONNECTION, ()):
            parts.client.reset(connection_id)

    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(parts.database.close)
        stack.push_async_callback(parts.client.close)
        await parts.feed.start()
        stack.push_async_callback(parts.feed.stop)
        stack.enter_context(parts.feed.listening(forget_sessions))
        desk = Desk(parts)
        await desk.settings.load()
        yield desk


def log_to(profile: Profile) -> None:
    """Unexpected errors go to the profile's log, and never to the operator's screen."""
    handler = RotatingFileHandler(profile.log, maxBytes=2**20, backupCount=3, encoding="utf-8", delay=True)
    logging.basicConfig(
        handlers=[handler], format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True
    )
    logging.captureWarnings(True)
    logging.raiseExceptions = False
