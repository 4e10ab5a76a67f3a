"""Lets the operator see and allow a graph's scripts, and what it would change."""

import asyncio
from collections.abc import Iterable

from dsdesk.desk.parts import Parts
from dsdesk.diagram.document import Diagram, Node
from dsdesk.model.approval import Request
from dsdesk.processes.graph import approval
from dsdesk.store import approvals
from dsdesk.store.database import Transaction
from dsdesk.store.names import Names


class Approvals:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        # What was typed last must be on record before anything asks what is pending.
        self._in_turn = asyncio.Lock()

    async def pending(self, diagram: Diagram) -> list[Request]:
        """Raises InvalidInput if a script's file cannot be read."""
        async with self._in_turn:
            return await self._parts.database.read(
                lambda db: approval.pending(Names(db), approval.with_scripts(diagram))
            )

    async def allow(self, requests: Iterable[Request]) -> None:
        """It holds for exactly what was shown, whatever the graph has become since."""
        parts = self._parts
        await parts.database.write(
            approvals.add, [each.digest for each in requests], parts.actor, parts.clock.now()
        )

    async def typed(self, before: Node | None, after: Node) -> None:
        """What the operator has just typed in the editor needs no further consent."""

        def changed(db: Transaction) -> list[Request]:
            old, new = (node and approval.request_for(Names(db), node) for node in (before, after))
            return [new] if new and (not old or old.digest != new.digest) else []

        if not approval.script_file(after):
            async with self._in_turn:
                await self.allow(await self._parts.database.read(changed))
