"""The inputs and outputs of a lookup transfer."""

from typing import Any

from msgspec import structs

from dsdesk.model.definition import Kind, Parameter, ProcessDefinition
from dsdesk.model.message import KILL, Choice
from dsdesk.processes.sql import definitions as sql

NO_SIGNAL, THIS_SOURCE, ALL_SOURCES = "none", "source", "all"
REFUSE = "refuse"


def _optional(name: str, option: str, label: str, text: str, **more: Any) -> Parameter:
    return Parameter(name=name, option=option, label=label, help=text, required="default" in more, **more)


SOURCE = structs.replace(sql.SOURCE, help="The database to read from.", required=True)
SELECT = structs.replace(sql.SQL, option="select", label="Select")
PARAMETERS = sql.PARAMETERS
CONNECTION = structs.replace(
    sql.CONNECTION, label="Service", help="The lookup service.", connects_to="lookup"
)
DATA_SOURCE = Parameter(
    name="dataSource", option="data-source", label="Data source", help="Its name in the lookup service."
)
FIELDS = Parameter(
    name="fields",
    option="field",
    label="Fields",
    help="Name, JsonProp, Macro: a column, its property, and optionally a macro. "
    "Such as CITY, Address.City, Trim(@Value).",
    kind=Kind.LINES,
)
KEY_FIELD = _optional("keyField", "key-field", "Key field", "A field whose value is also sent as Key.")
CLEAR = _optional(
    "clear",
    "clear",
    "Clear",
    "Whether the data source is emptied first.",
    kind=Kind.CHOICE,
    choices={sql.YES: "Yes", sql.NO: "No"},
    default=sql.YES,
)
IF_EMPTY = _optional(
    "ifEmpty",
    "if-empty",
    "If there are no rows",
    "What an empty result does while Clear is on.",
    kind=Kind.CHOICE,
    choices={REFUSE: "Fail, and keep the records", "clear": "Clear anyway"},
    default=REFUSE,
)
BATCH_SIZE = _optional(
    "maxBatchSize",
    "max-batch-size",
    "Batch size",
    "The most records in one call. 1 sends record by record.",
    kind=Kind.NUMBER,
    limits=(1, 100_000),
    default="100",
)
SIGNAL = _optional(
    "signalUpdate",
    "signal-update",
    "Signal update",
    "What the service is told to be complete, once it has accepted every record.",
    kind=Kind.CHOICE,
    choices={NO_SIGNAL: "Nothing", THIS_SOURCE: "This source", ALL_SOURCES: "All sources"},
    default=THIS_SOURCE,
)
GROUP_BY = _optional(
    "groupByField",
    "group-by-field",
    "Localize: group by",
    "Adjacent rows that agree in these fields become one record.",
    kind=Kind.LINES,
)
LANGUAGE = _optional(
    "languageField", "language-field", "Localize: language", "The field that holds a row's language."
)
TEXT = _optional(
    "valueField", "value-field", "Localize: value", "The field that holds the text in that language."
)
PROPERTY = _optional(
    "propertyName",
    "property-name",
    "Localize: property",
    "Where a record's texts go.",
    default="Localization",
)
KEY_MAPPING = _optional(
    "keyMapping",
    "key-mapping",
    "Localize: mapping",
    "The source's language and the service's, such as E, en-US.",
    kind=Kind.LINES,
)
CONTENT_LOG = _optional(
    "contentLogFolder",
    "content-log-folder",
    "Content log folder",
    "For analysis: every record is also written to a file there.",
    kind=Kind.FILE,
    is_folder=True,
)

LOCALIZING = (GROUP_BY, LANGUAGE, TEXT, PROPERTY, KEY_MAPPING)
# The inputs that decide what the records are.
SHAPING = (SOURCE, SELECT, PARAMETERS, FIELDS, KEY_FIELD, *LOCALIZING)

LOOKUP_TRANSFER = ProcessDefinition(
    key="lookup-transfer",
    name="LookupTransfer",
    label="Lookup transfer",
    description="Send a query's result to a data source of a lookup service.",
    category="Lookup",
    icon="mdi6.database-export-outline",
    inputs=(
        *(SOURCE, SELECT, CONNECTION, DATA_SOURCE, FIELDS, KEY_FIELD, CLEAR, IF_EMPTY, BATCH_SIZE, SIGNAL),
        *(*LOCALIZING, PARAMETERS, CONTENT_LOG),
    ),
    outputs=(
        Parameter(name="rows", label="Rows", help="How many rows the query gave."),
        Parameter(name="records", label="Records", help="How many records the service accepted."),
        Parameter(name="batches", label="Batches", help="In how many calls."),
        Parameter(name="contentLog", label="Content log", help="The file that holds the records, if any."),
    ),
    named_by=DATA_SOURCE.name,
    log_file="LookupTransfer.log",
    made_of="nothing",
    actions=(
        Choice(KILL, "Kill", "Sends nothing more. The data source may be left incomplete.", destructive=True),
    ),
)
