"""Routes that list spaces, chains and flows for pickers."""

import re
from collections.abc import Iterable

from dsdesk.simulator.datasphere.definitions import Definition
from dsdesk.simulator.datasphere.gatekeeper import CLI, PUBLISHED, Call, Route, whole_number
from dsdesk.simulator.datasphere.refusal import Refusal, bad_request

_DEFAULT_TOP = 25
_LARGEST_TOP = 200
_PROPERTIES = ("technicalName", "businessName", "status")
_COMPARISON = re.compile(r"\s*(\w+) (eq|ne) '?([^']*?)'?\s*")


def _query_number(call: Call, name: str, default: int) -> int:
    return whole_number(call.request.query.get(name, str(default)), f"value of {name}")


def _catalog_spaces(call: Call) -> object:
    quirks, url = call.tenant.quirks, call.request.url
    if quirks.catalog_forbidden:
        raise Refusal(403)
    spaces = sorted(call.tenant.estate.spaces.values(), key=lambda space: space.name)
    skip = _query_number(call, "$skip", 0)
    top = _query_number(call, "$top", len(spaces))
    page = spaces[skip : skip + min(top, quirks.catalog_page_size)]
    answer: dict[str, object] = {
        "@odata.context": f"{url.origin()}{PUBLISHED}/consumption/catalog/$metadata#spaces",
        "value": [{"name": space.name, "label": space.label or space.name} for space in page],
    }
    # As in OData, the link continues a page that the server cut short, not one that $top ended.
    if len(page) < min(top, len(spaces) - skip):
        answer["@odata.nextLink"] = str(
            url.update_query({"$skip": skip + len(page), "$top": top - len(page)})
        )
    return answer


def _space_ids(call: Call) -> object:
    if call.tenant.quirks.cli_spaces_closed_to_technical_users and not call.client.interactive:
        raise Refusal(403, "Technical users may not list spaces.", "forbiddenOperationForTupOAuthClient")
    return sorted(call.tenant.estate.spaces)


def _known_property(name: str) -> str:
    if name not in _PROPERTIES:
        raise bad_request(f"Unknown property '{name}'.")
    return name


def _filtered(rows: list[dict[str, str]], expression: str) -> list[dict[str, str]]:
    for condition in expression.split(" and "):
        comparison = _COMPARISON.fullmatch(condition)
        if comparison is None:
            raise bad_request(f"Cannot read the filter '{expression}'.")
        name = _known_property(comparison[1])
        rows = [row for row in rows if (row[name] == comparison[3]) == (comparison[2] == "eq")]
    return rows


def _object_page(call: Call, definitions: Iterable[Definition]) -> object:
    if call.tenant.quirks.object_lists_forbidden:
        raise Refusal(403)
    query = call.request.query
    top, skip = _query_number(call, "top", _DEFAULT_TOP), _query_number(call, "skip", 0)
    if top > _LARGEST_TOP:
        raise bad_request(f"The value of top must not exceed {_LARGEST_TOP}.")
    selected = [_known_property(name) for name in query.get("select", "technicalName").split(",")]
    wanted = set(query["technicalNames"].split(",")) if "technicalNames" in query else None
    rows = [
        {
            "technicalName": each.name,
            "businessName": each.label or each.name,
            "status": "Deployed" if each.deployed else "NotDeployed",
        }
        for each in sorted(definitions, key=lambda each: each.name)
        if wanted is None or each.name in wanted
    ]
    if "filter" in query:
        rows = _filtered(rows, query["filter"])
    return [{name: row[name] for name in selected} for row in rows[skip : skip + top]]


def _chains(call: Call) -> object:
    return _object_page(call, call.space.chains.values())


def _flows(call: Call) -> object:
    return _object_page(call, call.space.flows.values())


ROUTES = [
    Route("GET", PUBLISHED + "/consumption/catalog/spaces", _catalog_spaces),
    Route("GET", PUBLISHED + "/spaces/{space}/replicationflows", _flows),
    Route("GET", CLI + "/spaces", _space_ids, "spaces list"),
    Route("GET", CLI + "/spaces/{space}/taskchains", _chains),
    Route("GET", CLI + "/spaces/{space}/replicationflows", _flows),
]
