"""Whatever SAP, the network and the operator do, and in whatever order, a run's record stays true."""

import asyncio
import contextlib
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from dsdesk.desk.desk import open_desk
from dsdesk.model.errors import Conflict
from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import Simulator, Tenant
from dsdesk.store import commands
from dsdesk.store.profile import Profile
from tests.engine.scenes import actions, as_time_passes, gated_chain
from tests.support import ShiftedClock, chain_job, draft_for, submit


class HurriedClock(ShiftedClock):
    async def sleep(self, seconds, unless):
        await super().sleep(min(seconds, 0.01), unless)


class LifeCycle(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack, self.runner = (
            contextlib.AsyncExitStack(),
            asyncio.Runner(loop_factory=asyncio.SelectorEventLoop),
        )
        self.tenant = Tenant()
        self.tenant.quirks.rate_limit = None
        self.sim = self.stack.enter_context(Simulator(self.tenant))
        profile = Profile(Path(self.stack.enter_context(tempfile.TemporaryDirectory())))
        self.desk = self.runner.run(self.stack.enter_async_context(open_desk(profile, clock=HurriedClock())))
        self.given, self.earlier = [], None

    @property
    def run(self):
        return self.runner.run(self.desk.runs.get(1))

    @initialize(fails=st.booleans(), arrives=st.sampled_from([None, True, False]))
    def submit(self, fails, arrives):
        gated_chain(self.tenant, fails="no memory" if fails else None, failing_attempts=1)
        if arrives is not None:
            self.sim.inject("drop", method="POST", path="/run/", after_effect=arrives)
        self.runner.run(self.desk.connections.save(draft_for(self.sim), {}))
        self.runner.run(submit(self.desk, chain_job()))
        self.drive_and_quit(requests=3)

    @rule(requests=st.integers(1, 6))
    def drive_and_quit(self, requests):
        async def drive():
            enough = len(self.sim.requests) + requests
            async with self.desk.driving():
                while len(self.sim.requests) < enough and not await self.at_rest():
                    await self.desk.clock.sleep(1, asyncio.Event())

        self.runner.run(drive())

    @rule(
        kind=st.sampled_from(["drop", "html", "status"]),
        method=st.sampled_from(["GET", "POST"]),
        after_effect=st.booleans(),
    )
    def spoil_a_request(self, kind, method, after_effect):
        self.sim.inject(kind, method, "/api/", after_effect=after_effect)

    @rule()
    def let_the_task_end(self):
        self.tenant.open_gate("TC")

    @rule(seconds=st.sampled_from([15, 8 * 3600]))
    def sleep(self, seconds):
        self.desk.clock.jump(seconds=seconds)

    @rule(action=st.sampled_from(["kill", "retry"]))
    def command(self, action):
        with contextlib.suppress(Conflict):
            self.runner.run(self.desk.runs.command(1, action, confirmed=True))
            self.given.append(action)
        self.drive_and_quit(requests=3)

    @rule()
    def start_again(self):
        self.runner.run(self.answer())

    @invariant()
    def nothing_is_sent_unasked(self):
        assert len(self.tenant.starts) <= 1
        assert actions(self.tenant).count("retry") <= self.given.count("retry")
        assert "cancel" not in actions(self.tenant) or "kill" in self.given

    @invariant()
    def the_record_is_consistent(self):
        run, earlier = self.run, self.earlier or self.run
        assert run.log_id in (None, *(str(start.log_id) for start in self.tenant.starts))
        assert earlier.log_id in (None, run.log_id)
        assert (run.ended_at is not None) == run.status.is_final
        assert (run.failure is not None) == (run.status in (RunStatus.ERROR, RunStatus.KILLED))
        assert not (run.needs_reply and run.log_id)
        assert not earlier.status.is_final or run.status is earlier.status or "retry" in self.given
        self.earlier = run

    async def answer(self):
        for message, _run in await self.desk.messages.listed():
            with contextlib.suppress(Conflict):
                await self.desk.messages.reply(message.id, "start-again")

    async def at_rest(self):
        waiting = await self.desk.parts.database.read(commands.pending_for, 1)
        return not waiting and (await self.desk.runs.get(1)).status.is_final

    def teardown(self):
        async def answer_and_look():
            await self.answer()
            return await self.at_rest()

        async def drive_to_the_end():
            async with self.stack, self.desk.driving():
                await as_time_passes(self.desk, answer_and_look)
                return await self.desk.runs.get(1)

        self.sim.clear_faults()
        self.let_the_task_end()
        with self.runner:
            run = self.runner.run(drive_to_the_end())
        self.nothing_is_sent_unasked()
        in_sap = [self.tenant.log_status(start.log_id) for start in self.tenant.starts]
        if run.status is RunStatus.COMPLETED:
            assert in_sap == ["COMPLETED"]
        else:
            assert in_sap == (["FAILED"] if run.log_id else [])
            assert run.status is RunStatus.ERROR or "kill" in self.given


TestLifeCycle = LifeCycle.TestCase
TestLifeCycle.settings = settings(max_examples=60, stateful_step_count=12)
