"""The lists that pickers offer. Any of them may be forbidden, so a name can always be typed."""

import re
from typing import TYPE_CHECKING, Any

from dsdesk.connectors.datasphere.api import CLI_FAMILY, PUBLISHED, Datasphere, path
from dsdesk.model.connection import Listed
from dsdesk.model.errors import Refused, Throttled, Uncertain
from dsdesk.model.wording import one_line

if TYPE_CHECKING:
    from dsdesk.connectors.transport import Answer

MAX_ENTRIES = 50_000
_SPACES_PAGE = 500
_OBJECTS_PAGE = 200
_CATALOG = PUBLISHED + "/consumption/catalog/spaces"


async def entries(api: Datasphere, listing: str, space: str) -> list[Listed]:
    if listing == "spaces":
        found = await spaces(api)
    else:
        found = await _objects(api, space, listing)
    return sorted(found, key=lambda entry: entry.name.casefold())


async def spaces(api: Datasphere) -> list[Listed]:
    try:
        return await _pages(api, _CATALOG, "list the spaces", "", {"$top": _SPACES_PAGE}, "$")
    except (Refused, Uncertain):
        answer = await _get(api, CLI_FAMILY + "/spaces", "list the spaces", "", {})
        return _read((await _rows(answer))[0])


async def _objects(api: Datasphere, space: str, listing: str) -> list[Listed]:
    query: dict[str, Any] = {"select": "technicalName,status", "top": _OBJECTS_PAGE}
    doing = f"list the objects of {space}"
    try:
        return await _pages(api, CLI_FAMILY + path("spaces", space, listing), doing, space, query, "")
    except (Refused, Uncertain):
        if listing != "replicationflows":
            raise
    origin = api.session.connection.flow_url
    answer = await _get(api, origin + PUBLISHED + path("spaces", space, listing), doing, space, {})
    return _read((await _rows(answer))[0])


async def _pages(
    api: Datasphere, route: str, doing: str, space: str, query: dict[str, Any], prefix: str
) -> list[Listed]:
    found: dict[str, Listed] = {}
    seen, page_size, page = 0, query[f"{prefix}top"], query
    while len(found) < MAX_ENTRIES:
        rows, next_link = await _rows(await _get(api, route, doing, space, page))
        before = len(found)
        found.update((entry.name, entry) for entry in _read(rows))
        seen += len(rows)
        # Links lead only to the end of the page that was asked for, so a full one may have a successor.
        is_last = not next_link and seen % page_size != 0
        # A server that ignores paging would otherwise repeat one page for ever.
        if is_last or len(found) == before:
            break
        from httpx import QueryParams

        # Only the link's query is used, so that the token never follows it to another host.
        page = dict(QueryParams(next_link.partition("?")[2])) or query | {f"{prefix}skip": seen}
    return list(found.values())


async def _get(api: Datasphere, route: str, doing: str, space: str, query: dict[str, Any]) -> "Answer":
    try:
        return await api.get(route, doing, space, params=query)
    except Throttled:
        # The budget holds this one back for as long as SAP asked.
        return await api.get(route, doing, space, params=query)


async def _rows(answer: "Answer") -> tuple[list[Any], str]:
    body = await answer.parsed(object)
    if isinstance(body, list):
        return body, ""
    if isinstance(body, dict) and isinstance(body.get("value"), list):
        return body["value"], str(body.get("@odata.nextLink") or "")
    raise answer.unusable("It holds no list.")


def _read(rows: list[Any]) -> list[Listed]:
    listed = []
    for row in rows:
        fields = row if isinstance(row, dict) else {"name": row}
        name = fields.get("technicalName") or fields.get("name")
        if isinstance(name, str) and name:
            status = re.sub("(?<=[a-z])(?=[A-Z])", " ", str(fields.get("status") or "")).lower()
            remark = status if status not in ("", "deployed") else str(fields.get("label") or "")
            listed.append(Listed(one_line(name), "" if remark == name else one_line(remark, 80)))
    return listed
