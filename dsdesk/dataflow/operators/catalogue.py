"""What each operator does that needs no job kind's rules. A module is imported only if it is used."""

import pkgutil
from collections.abc import Iterable

from dsdesk.dataflow.instance import Behaviour
from dsdesk.diagram.graph import operators_own as own
from dsdesk.diagram.graph import operators_sap as sap

_PLACES = {
    sap.CONSTANT.component: "operators.simple:generate",
    **{each.component: "operators.simple:multiplex" for each in sap.MULTIPLEXERS},
    sap.TO_STRING.component: "operators.simple:to_string",
    sap.TO_MESSAGE.component: "operators.simple:to_message",
    sap.TO_BLOB.component: "operators.simple:to_blob",
    sap.WIRETAP.component: "operators.simple:display",
    sap.TERMINAL.component: "operators.simple:display",
    sap.TERMINATOR.component: "operators.simple:terminate",
    sap.TO_FILE.component: "operators.files:to_file",
    sap.READ_FILE.component: "operators.files:read_file",
    sap.WRITE_FILE.component: "operators.files:write_file",
    sap.PYTHON.component: "script.operator:run_script",
    own.CSV_PARSER.component: "operators.tables:parse_csv",
    own.CSV_FORMATTER.component: "operators.tables:format_csv",
    own.FIELD_MAPPER.component: "operators.tables:map_fields",
    own.SQL_READER.component: "operators.sql:read_sql",
    own.SQL_WRITER.component: "operators.sql:write_sql",
}


def behaviours_of(components: Iterable[str]) -> dict[str, Behaviour]:
    return {
        each: pkgutil.resolve_name(f"dsdesk.dataflow.{_PLACES[each]}")
        for each in components
        if each in _PLACES
    }
