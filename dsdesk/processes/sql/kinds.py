"""The SQL job kinds. What they do is in `jobs`, which only a thread imports."""

import pkgutil
from collections.abc import Callable

from dsdesk.connectors.sql import placeholders
from dsdesk.connectors.sql.login import Login, login_for
from dsdesk.connectors.tabular.columns import declared_columns
from dsdesk.engine.binding import Binder, Frozen
from dsdesk.engine.context import Context
from dsdesk.engine.local import Job, LocalProcess
from dsdesk.engine.process import Params
from dsdesk.engine.work import Result, Work
from dsdesk.model.definition import ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.submission import BoundJob
from dsdesk.processes.sql import definitions as defined
from dsdesk.processes.sql.downloads import way_for


class SqlJob(LocalProcess):
    def __init__(
        self, definition: ProcessDefinition, job: str, check: Callable[[Params], object] | None = None
    ) -> None:
        self.definition = definition
        self._job, self._check = job, check
        if defined.CALLED & {each.name for each in definition.inputs}:
            self.left_behind = "It was rolled back, except for what it had committed itself."

    def freeze(self, binder: Binder, job: BoundJob) -> Frozen:
        # What a workflow has yet to fill in is checked when the task starts.
        is_open = any(isinstance(value, str) and "${" in value for value in job.values.values())
        if self._check and not is_open:
            self._check(job.values)
        return Frozen()

    async def prepare(self, context: Context, params: Params) -> Job:
        logins: list[Login] = [
            await login_for(await context.session(each.name))
            for each in self.definition.inputs
            if each.connects_to and params.get(each.name)
        ]

        def job(work: Work) -> Result:
            result: Result = pkgutil.resolve_name(f"{__package__}.jobs:{self._job}")(work, params, *logins)
            return result

        return job


def _check_columns(params: Params) -> None:
    declared_columns(params[defined.COLUMNS.name], params[defined.KEY.name])


def _check_query(params: Params) -> None:
    placeholders.bound(params[defined.SQL.name], params.get(defined.PARAMETERS.name) or {}, "?")


def _check_activation(params: Params) -> None:
    if params.get(defined.PARAMETERS.name) and not params.get(defined.ACTIVATOR.name):
        raise InvalidInput(
            "Parameters are for a procedure, and none is named.", field=defined.PARAMETERS.name
        )


SQL_KINDS = (
    SqlJob(defined.CREATE_DATASTORE, "create_datastore", _check_columns),
    SqlJob(defined.LOAD_SQL, "load_sql", _check_query),
    SqlJob(defined.LOAD_URL, "load_url", way_for),
    SqlJob(defined.ACTIVATE, "activate", _check_activation),
    SqlJob(defined.EXECUTE_PROCEDURE, "execute_procedure"),
    SqlJob(defined.EXECUTE_FLOWGRAPH, "execute_flowgraph"),
)
