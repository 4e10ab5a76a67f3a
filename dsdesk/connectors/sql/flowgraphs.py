"""Finds the procedure that runs a HANA flowgraph."""

from dsdesk.connectors.sql.hana import catalogued, own_schema
from dsdesk.connectors.sql.names import Name, name_in
from dsdesk.connectors.sql.routines import Call, Routine, Server
from dsdesk.model.errors import DeskError, Uncertain
from dsdesk.model.wording import some_of

_TASKS = """
    SELECT "SCHEMA_NAME", "TASK_NAME", "PROCEDURE_SCHEMA", "PROCEDURE_NAME" FROM "SYS"."TASKS"
    WHERE UPPER("SCHEMA_NAME") = UPPER(:schema) AND UPPER("TASK_NAME") = UPPER(:name)
"""


def call_for(server: Server, typed: str) -> Call:
    name = name_in(typed)
    try:
        with server.explaining():
            name = Name(name.schema or own_schema(server), name.name)
            tasks = server.rows(_TASKS, schema=name.schema or "", name=name.name)
    except Uncertain:
        raise
    except DeskError as error:
        cause = f"The list of flowgraphs in {server.label} cannot be read."
        raise DeskError(cause, "Only SAP HANA has them.", error.failure.cause) from None
    tasks = [task for task in tasks if task[1] == name.name] or tasks
    procedure = name.plus("_SP")
    if tasks:
        schema, task, procedure_schema, procedure_name = tasks[0]
        procedure = Name(procedure_schema or schema, procedure_name or f"{task}_SP")
    found = catalogued(server, procedure)
    found = [each for each in found if each.name == procedure] or found
    if not found:
        raise DeskError(
            f"{server.label} has no flowgraph {name}"
            + (f" with its procedure {procedure}." if tasks else "."),
            "Check its name, and that it is deployed.",
        )
    if tasks[1:] or found[1:]:
        raise DeskError(f"Several flowgraphs are called {name}.", "Give its name in the right letter case.")
    if needed := [each.name for each in found[0].arguments if each.takes and not each.has_default]:
        remedy = f"Run {procedure} as a procedure instead."
        raise DeskError(f"The flowgraph {name} needs a value for {some_of(needed)}.", remedy)
    return Call(Routine(found[0].name, tuple(each for each in found[0].arguments if each.gives)))
