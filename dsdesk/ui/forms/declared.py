"""Lists the chosen workflow's parameters in a form."""

import asyncio

from dsdesk.desk.desk import Desk
from dsdesk.diagram.workflow.kinds import PARAMETERS
from dsdesk.model.errors import InvalidInput
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.scope import Scope


class DeclaredPairs:
    def __init__(self, desk: Desk, scope: Scope, editor: PairsEditor, *, with_defaults: bool) -> None:
        """Unless `with_defaults`, it lists only those that need a value, and only when the choice changes."""
        self._desk, self._scope, self._editor = desk, scope, editor
        self._with_defaults = with_defaults
        self._defaults: dict[str, str] = {}
        self._workflow_id = 0
        self._loading: asyncio.Task[object] | None = None

    @property
    def required(self) -> list[str]:
        return [name for name, default in self._defaults.items() if not default]

    @property
    def changed(self) -> dict[str, str]:
        """The pairs that do not just repeat a default."""
        return {
            name: text for name, text in self._editor.pairs if not text or text != self._defaults.get(name)
        }

    def begin(self, name: str) -> None:
        if name:
            self._loading = self._scope.start(self._load(name, is_given=True))

    def follow(self, name: str) -> None:
        self.stop()
        self._loading = self._scope.start(self._load(name, is_given=False))

    def stop(self) -> None:
        if self._loading:
            self._loading.cancel()

    async def _load(self, name: str, *, is_given: bool) -> None:
        try:
            workflow = await self._desk.workflows.find(name)
            defaults = self._desk.workflows.submission(workflow).values[PARAMETERS.name]
        except InvalidInput:
            # The name is half typed, or submitting will say what is wrong.
            return
        if workflow.id == self._workflow_id:
            return
        kept = {key: text for key, text in self.changed.items() if text and key in defaults}
        if is_given:
            kept = dict(self._editor.pairs)
        self._workflow_id, self._defaults = workflow.id, defaults
        if self._with_defaults:
            self._editor.replace(defaults | kept)
        elif not is_given:
            self._editor.replace(dict.fromkeys(self.required, "") | kept)
