"""dsdesk's own operators, which a cluster does not have."""

from dsdesk.diagram.graph.operators_base import (
    ANY,
    FILE,
    MESSAGE,
    TABLE,
    TRUE,
    Operator,
    choice,
    flag,
    number,
    ports,
    setting,
)
from dsdesk.model.bw import CODE_PAGES, DEFAULT_CODE_PAGE, PLAIN
from dsdesk.model.definition import Kind, Parameter

AUTO, REPLACE, REFUSE, GREEN = "auto", "replace", "refuse", "green"

_TABLES, _SYSTEMS = "Tables", "Connectivity"
_SEPARATORS = {"comma": "Comma", "semicolon": "Semicolon", "tab": "Tab", "bar": "Vertical bar"}
_HEADER = flag("header", "Header line", "Whether the first line names the columns.", TRUE)
_IF_OPEN = "Needed only if the file leaves it open."
_FIELDS = setting(
    "fields",
    "Fields",
    "On each line: a column, its new name, and optionally a macro. Such as CITY, city, Trim(@Value).",
    kind=Kind.LINES,
    required=True,
)


def _connection(kind: str, text: str) -> Parameter:
    return setting("connection", "Connection", text, kind=Kind.CONNECTION, connects_to=kind, required=True)


CSV_PARSER = Operator(
    component="dsdesk.csv.parser",
    label="CSV Parser",
    category=_TABLES,
    icon="mdi6.file-delimited-outline",
    documentation="Turns CSV into rows. Each message, or each series of batches, is one file.",
    inputs=ports(in_=ANY),
    outputs=ports(out=TABLE),
    config=(
        _HEADER,
        choice("separator", "Separator", "What stands between fields.", {AUTO: "Find out"} | _SEPARATORS),
        setting("encoding", "Encoding", "Such as cp1252.", "utf-8"),
        choice("decimalMark", "Decimal mark", _IF_OPEN, {AUTO: "Find out", ".": "1,234.5", ",": "1.234,5"}),
        choice(
            "dateOrder", "Date order", _IF_OPEN, {AUTO: "Find out", "dmy": "Day first", "mdy": "Month first"}
        ),
    ),
    is_single=True,
    joins_batches=True,
)
CSV_FORMATTER = Operator(
    component="dsdesk.csv.formatter",
    label="CSV Formatter",
    category=_TABLES,
    icon="mdi6.file-table-outline",
    documentation="Turns all the rows that arrive into one CSV file in UTF-8, sent in batches.",
    inputs=ports(in_=TABLE),
    outputs=ports(out=FILE),
    config=(
        _HEADER,
        choice("separator", "Separator", "What stands between fields.", _SEPARATORS),
        flag("forSpreadsheet", "For a spreadsheet", "Text that looks like a formula gets an apostrophe."),
    ),
    is_single=True,
)
FIELD_MAPPER = Operator(
    component="dsdesk.table.mapper",
    label="Field Mapper",
    category=_TABLES,
    icon="mdi6.table-arrow-right",
    documentation="Chooses, renames and converts columns, with the macros of a lookup transfer.",
    inputs=ports(in_=TABLE),
    outputs=ports(out=TABLE),
    config=(_FIELDS,),
)
SQL_READER = Operator(
    component="dsdesk.sql.reader",
    label="SQL Reader",
    category=_SYSTEMS,
    icon="mdi6.database-export-outline",
    documentation="Sends the rows of a query.",
    outputs=ports(out=TABLE),
    config=(
        _connection("sql", "The database to read from."),
        setting("sql", "Query", "One SELECT. Write :NAME for a parameter.", kind=Kind.CODE, required=True),
        setting("parameters", "Parameters", "Values by name. A value may hold ${name}.", kind=Kind.PAIRS),
    ),
    is_single=True,
)
SQL_WRITER = Operator(
    component="dsdesk.sql.writer",
    label="SQL Writer",
    category=_SYSTEMS,
    icon="mdi6.database-import-outline",
    documentation="Loads rows into a table or a datastore when the graph completes, all or nothing. "
    "Once its input has ended, it sends the number of rows.",
    inputs=ports(in_=TABLE),
    outputs=ports(result=MESSAGE),
    config=(
        _connection("sql", "The database to load into."),
        setting("table", "Table", "A table or a datastore that exists.", required=True),
        choice(
            "existing",
            "Existing rows",
            "Replace is for plain tables, and fails if no row arrives.",
            {"keep": "Keep", REPLACE: "Replace"},
        ),
        choice(
            "otherColumns",
            "Other columns",
            "For columns that the table lacks.",
            {REFUSE: "Fail", "ignore": "Leave out"},
        ),
    ),
    writes=True,
)
OPEN_HUB_READER = Operator(
    component="dsdesk.bw.openHubReader",
    label="Open Hub Reader",
    category=_SYSTEMS,
    icon="mdi6.cube-send",
    documentation="Sends the rows of a request that SAP BW has extracted. It starts no process chain.",
    outputs=ports(out=TABLE),
    config=(
        _connection("bw", "The connection to SAP BW."),
        setting("destination", "Destination", "Its technical name.", uppercase=True, required=True),
        setting("requestId", "Request ID", "Usually a substitution, such as ${request}.", required=True),
        choice(
            "status",
            "Request status",
            "Green is set only after a writer has stored the rows. A failure leaves the status alone.",
            {GREEN: "Set green", "leave": "Leave alone"},
        ),
        setting(
            "codePage",
            "Code page",
            "In which BW sends the data.",
            DEFAULT_CODE_PAGE,
            kind=Kind.CHOICE,
            choices={key: page.label for key, page in CODE_PAGES.items()} | {PLAIN: "Plain text"},
        ),
        flag("technicalKey", "Technical key", "Keeps BW's columns for request, packet and record."),
    ),
    is_single=True,
)
LOOKUP_WRITER = Operator(
    component="dsdesk.lookup.writer",
    label="Lookup Writer",
    category=_SYSTEMS,
    icon="mdi6.cloud-upload-outline",
    documentation="Sends rows to a lookup service as a lookup transfer does, once the rest of the graph has "
    "succeeded. When its input has ended, it sends the number of rows.",
    inputs=ports(in_=TABLE),
    outputs=ports(result=MESSAGE),
    config=(
        _connection("lookup", "The lookup service."),
        setting("dataSource", "Data source", "Its name in the service.", required=True),
        _FIELDS,
        setting("keyField", "Key field", "A field whose value is also sent as Key."),
        choice("clear", "Clear", "Empties the data source first.", {"yes": "Yes", "no": "No"}),
        choice(
            "ifEmpty", "If there are no rows", "With Clear on.", {REFUSE: "Fail", "clear": "Clear anyway"}
        ),
        number("maxBatchSize", "Batch size", "The most records in one call.", 100, 1, 100_000),
        choice(
            "signalUpdate",
            "Signal update",
            "What the service is told to be complete.",
            {"source": "This source", "all": "All sources", "none": "Nothing"},
        ),
    ),
    writes=True,
    is_single=True,
)

OWN_OPERATORS = (
    *(CSV_PARSER, CSV_FORMATTER, FIELD_MAPPER),
    *(SQL_READER, SQL_WRITER, OPEN_HUB_READER, LOOKUP_WRITER),
)
