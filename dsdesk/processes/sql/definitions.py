"""The inputs and outputs of the SQL job kinds."""

from typing import Any

from msgspec import structs

from dsdesk.model.connection import SYSTEM_PROXY
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.message import KILL, Choice

YES, NO, AUTO, IGNORE = "yes", "no", "auto", "ignore"
_YES_OR_NO = {YES: "Yes", NO: "No"}


def _input(name: str, option: str, label: str, text: str, **more: Any) -> Parameter:
    return Parameter(name=name, option=option, label=label, help=text, **more)


def _choice(name: str, option: str, label: str, text: str, choices: dict[str, str]) -> Parameter:
    """The first choice is the default."""
    return _input(name, option, label, text, kind=Kind.CHOICE, choices=choices, default=next(iter(choices)))


def _output(name: str, label: str, text: str, kind: Kind = Kind.TEXT) -> Parameter:
    return Parameter(name=name, label=label, help=text, kind=kind)


def _definition(*, on_kill: str = "Interrupts it and rolls back.", **fields: Any) -> ProcessDefinition:
    return ProcessDefinition(
        category="Database",
        made_of="nothing",
        log_file=f"{fields['name']}.log",
        actions=(Choice(KILL, "Kill", on_kill, destructive=True),),
        **fields,
    )


CONNECTION = _input(
    "connection", "connection", "Connection", "The database.", kind=Kind.CONNECTION, connects_to="sql"
)
DATASTORE = _input("dataStoreName", "datastore", "Datastore", "Its name, or schema.name.")
COLUMNS = _input(
    "columns",
    "column",
    "Columns",
    "A name and a type each: text, text(40), integer, decimal(15,2), float, boolean, date or timestamp.",
    kind=Kind.LINES,
)
KEY = _input("key", "key", "Key", "The columns that identify a row, with commas between them.")
_TARGET = structs.replace(DATASTORE, help="The datastore to load, or a plain table to append to.")
INBOUND = _input(
    "inboundTable",
    "inbound-table",
    "Inbound table",
    "Only for imported tasks: a datastore of dsdesk's has one inbound table.",
    required=False,
)
OTHER_COLUMNS = _choice(
    "otherColumns",
    "other-columns",
    "Other columns",
    "What to do about columns that the target lacks.",
    {"refuse": "Fail", IGNORE: "Leave out"},
)
SQL = _input("sql", "sql", "Query", "One SELECT. Write :NAME for a parameter.", kind=Kind.CODE)
SOURCE = structs.replace(
    CONNECTION,
    name="source",
    option="source",
    label="Source",
    help="The connection on which the query runs, if it is another.",
    required=False,
)
PARAMETERS = _input(
    "parameters", "input", "Parameters", "Values by name, given as text.", kind=Kind.PAIRS, required=False
)
URL = _input("url", "url", "URL", "The address of the CSV file.", kind=Kind.URL)
HEADER = _choice(
    "withHeaderLine", "header", "Header line", "Without one, columns go by their position.", _YES_OR_NO
)
SEPARATOR = _choice(
    "separator",
    "separator",
    "Separator",
    "What stands between the fields.",
    {AUTO: "Find out", "comma": "Comma", "semicolon": "Semicolon", "tab": "Tab", "bar": "Vertical bar"},
)
DECIMAL_MARK = _choice(
    "decimalMark",
    "decimal-mark",
    "Decimal mark",
    "Needed only if the file leaves it open.",
    {AUTO: "Find out", "point": "1,234.5", "comma": "1.234,5"},
)
DATE_ORDER = _choice(
    "dateOrder",
    "date-order",
    "Date order",
    "Needed only if the file leaves it open.",
    {AUTO: "Find out", "dmy": "Day first", "mdy": "Month first"},
)
ENCODING = _input(
    "encoding",
    "encoding",
    "Encoding",
    "Such as cp1252. By default the one that the server names, or else UTF-8.",
    required=False,
)
PROXY = _input("proxy", "proxy", "Proxy", "system, none, or an address.", default=SYSTEM_PROXY)
TIMEOUT = _input(
    "timeout", "timeout", "Timeout", "How long the server may stay silent.", kind=Kind.DURATION, default="1m"
)
SECRET_QUERY = _input(
    "secretQuery",
    "secret-query",
    "Secret query",
    "For a signed URL: a variable, named DSDESK_QUERY_…, whose value is added to the URL's query.",
    required=False,
)
CA_FILE = _input(
    "caFile", "ca-file", "CA file", "A further root certificate to trust.", kind=Kind.FILE, required=False
)
ALLOW_HTTP = _choice(
    "allowHttp",
    "allow-http",
    "Allow plain HTTP",
    "Anyone on the way could then read and alter the data.",
    {NO: "No", YES: "Yes"},
)
PROCEDURE = _input("procName", "name", "Procedure", "Its name, or schema.name.")
ACTIVATOR = structs.replace(
    PROCEDURE,
    option="procedure",
    help="Only for a HANA NDSO: the procedure that activates it.",
    required=False,
)
MESSAGES = _input(
    "msgParam",
    "messages",
    "Message parameter",
    "An output table of messages. One whose severity is error prevents the commit.",
    required=False,
)
FLOWGRAPH = _input("flowGraphName", "name", "Flowgraph", "Its name, such as demo.db::fg_orders.")
CALLED = {PROCEDURE.name, FLOWGRAPH.name}

_LOADED = (
    _output("rows", "Rows", "How many rows were loaded."),
    _output("requestId", "Request", "The number of the load request; none for a plain table."),
)
_ON_CALL_KILLED = "Interrupts it. What it has committed itself stays."

CREATE_DATASTORE = _definition(
    key="create-datastore",
    name="CreateDatastore",
    label="Create datastore",
    description="Set up a datastore in a SQL database, unless it is there already.",
    icon="mdi6.database-plus-outline",
    inputs=(CONNECTION, DATASTORE, COLUMNS, KEY),
    outputs=(_output("created", "Created", "yes, or no if it was there already."),),
    named_by=DATASTORE.name,
)
LOAD_SQL = _definition(
    key="load-sql",
    name="LoadViaSql",
    label="Load via SQL",
    description="Load a query's result into a datastore or a table, all or nothing.",
    icon="mdi6.database-import-outline",
    inputs=(CONNECTION, _TARGET, SQL, SOURCE, PARAMETERS, OTHER_COLUMNS, INBOUND),
    outputs=_LOADED,
    named_by=DATASTORE.name,
)
LOAD_URL = _definition(
    key="load-url",
    name="LoadFromUrl",
    label="Load from a URL",
    description="Load a CSV file from the web into a datastore or a table, all or nothing.",
    icon="mdi6.cloud-download-outline",
    inputs=(
        *(CONNECTION, _TARGET, URL, HEADER, OTHER_COLUMNS, SEPARATOR, DECIMAL_MARK, DATE_ORDER, ENCODING),
        *(SECRET_QUERY, TIMEOUT, PROXY, CA_FILE, ALLOW_HTTP, INBOUND),
    ),
    outputs=_LOADED,
    named_by=DATASTORE.name,
)
ACTIVATE = _definition(
    key="activate",
    name="ActivateDatastore",
    label="Activate datastore",
    description="Apply a datastore's open load requests to its active table.",
    icon="mdi6.database-check-outline",
    inputs=(CONNECTION, DATASTORE, ACTIVATOR, structs.replace(PARAMETERS, help="For that procedure.")),
    outputs=(
        _output("requests", "Requests", "How many load requests were activated."),
        _output("rows", "Rows", "How many rows they held."),
        _output("inserted", "Inserted", "How many keys were new."),
        _output("updated", "Updated", "How many rows changed."),
        _output("requestId", "Request", "The number of the activation, as the change log has it."),
    ),
    named_by=DATASTORE.name,
)
EXECUTE_PROCEDURE = _definition(
    key="procedure",
    name="ExecuteProcedure",
    label="Execute procedure",
    description="Call a procedure in a SQL database.",
    icon="mdi6.function-variant",
    inputs=(CONNECTION, PROCEDURE, PARAMETERS, MESSAGES),
    outputs=(
        _output("result", "Result", "The first value that it gives back."),
        _output("values", "Values", "Every value that it gives back, by name.", Kind.TABLE),
    ),
    named_by=PROCEDURE.name,
    on_kill=_ON_CALL_KILLED,
)
EXECUTE_FLOWGRAPH = _definition(
    key="flowgraph",
    name="ExecuteFlowgraph",
    label="Execute flowgraph",
    description="Run a flowgraph in SAP HANA, without parameters.",
    icon="mdi6.graph-outline",
    inputs=(CONNECTION, FLOWGRAPH),
    outputs=(),
    named_by=FLOWGRAPH.name,
    on_kill=_ON_CALL_KILLED,
)
