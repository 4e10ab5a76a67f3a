"""The inputs and outputs of the job kinds for SAP BW."""

from typing import Any

from msgspec import structs

from dsdesk.model.bw import CODE_PAGES, DEFAULT_CODE_PAGE, PLAIN, technical_name, whole_number
from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.errors import InvalidInput
from dsdesk.model.message import KILL, RETRY, STOP_WATCHING, Choice
from dsdesk.model.typed import seconds_in

AUTO, CSV, SPREADSHEET, PARQUET = "auto", "csv", "csv-spreadsheet", "parquet"
REPLACE, YES = "replace", "yes"
REQUEST_MARK = "{request}"

CONNECTION = Parameter(
    name="connection",
    option="connection",
    label="Connection",
    help="The connection to SAP BW.",
    kind=Kind.CONNECTION,
    connects_to="bw",
)
CHAIN = Parameter(
    name="chain",
    option="chain",
    label="Process chain",
    help="The technical name of the process chain that will be run.",
    listed_in="chains",
    uppercase=True,
)
DESTINATION = Parameter(
    name="destination",
    option="destination",
    label="Destination",
    help="The technical name of the Open Hub destination.",
    listed_in="destinations",
    uppercase=True,
)
_OWN_CHAIN = structs.replace(
    CHAIN, required=False, help="The chain that fills it. Without one, the run waits for BW's own schedule."
)
LISTENER = Parameter(
    name="listener",
    option="listener",
    label="Listener",
    help="Where BW's notification arrives. Without one, BW is polled.",
    kind=Kind.CONNECTION,
    connects_to="bw-listener",
    required=False,
)
REQUEST = Parameter(
    name="requestId",
    option="request",
    label="Request ID",
    help="A request that BW has extracted already, to be read instead of a new one.",
    required=False,
)
FILE = Parameter(
    name="file",
    option="file",
    label="File",
    help=f"The CSV or Parquet file to write. {REQUEST_MARK} in its name stands for the request ID.",
    kind=Kind.FILE,
    required=False,
)
FORMAT = Parameter(
    name="format",
    option="format",
    label="File format",
    help="CSV holds the exact values. For a spreadsheet, text that looks like a formula gets an apostrophe.",
    kind=Kind.CHOICE,
    choices={
        AUTO: "By the file's ending",
        CSV: "CSV",
        SPREADSHEET: "CSV for a spreadsheet",
        PARQUET: "Parquet",
    },
    default=AUTO,
)
TARGET = Parameter(
    name="target",
    option="target",
    label="Database",
    help="The SQL connection to load into, instead of writing a file.",
    kind=Kind.CONNECTION,
    connects_to="sql",
    required=False,
)
TABLE = Parameter(
    name="table",
    option="table",
    label="Table",
    help="The table or datastore in that database. A table that is missing is created.",
    required=False,
)
EXISTING = Parameter(
    name="existing",
    option="existing",
    label="Existing data",
    help="Keep: a table is appended to, and a file that exists is an error. Replace suits full loads only.",
    kind=Kind.CHOICE,
    choices={"keep": "Keep", REPLACE: "Replace"},
    default="keep",
)
CODE_PAGE = Parameter(
    name="codePage",
    option="code-page",
    label="Code page",
    help="The code page in which BW sends raw data, or plain text. The output is always UTF-8.",
    kind=Kind.CHOICE,
    choices={number: page.label for number, page in CODE_PAGES.items()} | {PLAIN: "Plain text"},
    default=DEFAULT_CODE_PAGE,
)
TECHNICAL_KEY = Parameter(
    name="technicalKey",
    option="technical-key",
    label="Technical key",
    help="Whether to keep BW's columns for the request, the packet and the record.",
    kind=Kind.CHOICE,
    choices={"no": "No", YES: "Yes"},
    default="no",
)
WAIT = Parameter(
    name="waitAtMost",
    option="wait-at-most",
    label="Wait at most",
    help="How long to wait for a request to be ready. 0 sets no limit.",
    kind=Kind.DURATION,
    default="12h",
)

_LOG_ID = Parameter(name="logId", label="Log ID", help="The ID of the chain's run in BW.")
_STEPS = Parameter(
    name="taskSummary",
    label="Steps",
    help="The chain's steps, with their statuses and times.",
    kind=Kind.TABLE,
)

BW_CHAIN = ProcessDefinition(
    key="bw-chain",
    name="RunProcessChain",
    label="BW process chain",
    description="Run a process chain in SAP BW.",
    inputs=(CONNECTION, CHAIN),
    outputs=(_LOG_ID, _STEPS),
    named_by=CHAIN.name,
    log_file="ProcessChain.log",
    made_of="tasks",
    category="SAP BW",
    icon="mdi6.sitemap-outline",
    actions=(
        Choice(RETRY, "Retry", "BW repeats the failed steps and goes on. Finished steps are not run again."),
        Choice(
            STOP_WATCHING, "Stop watching", "Ends this job here, as Killed. The chain keeps running in BW."
        ),
        # Offered only before the start: BW's one way to stop a chain also takes it off its schedule.
        Choice(KILL, "Withdraw", "Ends this job before it has started anything in BW.", destructive=True),
    ),
)

OPEN_HUB = ProcessDefinition(
    key="open-hub",
    name="ExtractOpenHub",
    label="Open Hub extraction",
    description="Extract an Open Hub destination of SAP BW into a file or a SQL table.",
    inputs=(
        *(CONNECTION, DESTINATION, _OWN_CHAIN, FILE, FORMAT, TARGET, TABLE, EXISTING),
        *(LISTENER, REQUEST, WAIT, CODE_PAGE, TECHNICAL_KEY),
    ),
    outputs=(
        Parameter(name="requestId", label="Request ID", help="The request that was read."),
        Parameter(name="rows", label="Rows", help="How many rows were written."),
        Parameter(name="file", label="File", help="The file that was written."),
        Parameter(name="requestStatus", label="Request status", help="green or red, once BW has been told."),
        _LOG_ID,
        _STEPS,
    ),
    named_by=DESTINATION.name,
    log_file="OpenHub.log",
    made_of="tasks",
    category="SAP BW",
    icon="mdi6.database-export-outline",
    actions=(
        Choice(RETRY, "Retry", "Goes on from the failure, with the same request. No row is written twice."),
        Choice(
            STOP_WATCHING,
            "Stop watching",
            "Ends this job here without telling BW the request's status, so BW may hold later requests back.",
        ),
        Choice(
            KILL,
            "Kill",
            "Stops waiting or reading. A request that is being read is set red, and nothing of it is kept. "
            "The chain keeps running in BW.",
            destructive=True,
        ),
    ),
)


def check_chain(values: dict[str, Any]) -> None:
    if values.get(CHAIN.name):
        technical_name(values[CHAIN.name], CHAIN.label, CHAIN.name)


def check_extraction(values: dict[str, Any]) -> None:
    check_chain(values)
    technical_name(values[DESTINATION.name], DESTINATION.label, DESTINATION.name)
    file, target, table, request = (values.get(each.name) for each in (FILE, TARGET, TABLE, REQUEST))
    if bool(file) == bool(target or table):
        raise InvalidInput("Give either a file, or a database and a table.", field=FILE.name)
    if bool(target) != bool(table):
        missing = TABLE if target else TARGET
        raise InvalidInput(f"{missing.label} is required to load into a database.", field=missing.name)
    if file:
        format_of(values)
    if request and not whole_number(request):
        raise InvalidInput(f"Request ID cannot be {request[:60]!r}.", "It is a number.", field=REQUEST.name)
    if request and values.get(CHAIN.name):
        remedy = "Leave out one of the two."
        raise InvalidInput(
            "The chain would make a new request, and not this one.", remedy, field=REQUEST.name
        )


def format_of(values: dict[str, Any]) -> str:
    chosen: str = FORMAT.clean(values.get(FORMAT.name))
    ending = values[FILE.name].rpartition(".")[2].lower()
    if chosen == AUTO and ending not in (CSV, PARQUET):
        remedy = "End it in .csv or .parquet, or choose a format."
        raise InvalidInput("The file's name does not tell its format.", remedy, field=FILE.name)
    return ending if chosen == AUTO else chosen


def seconds_to_wait(values: dict[str, Any]) -> float:
    return seconds_in(values[WAIT.name], WAIT.label)
