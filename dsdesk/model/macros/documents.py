"""Builds JSON and XML text, one value at a time."""

import json
import re
from decimal import Decimal
from typing import Any

from dsdesk.model import records
from dsdesk.model.macros.values import as_text, is_null, shown


def with_json_property(document: Any, path: str, value: Any = None) -> str:
    try:
        root = json.loads(as_text(document).strip() or "{}", parse_float=Decimal, parse_constant=int)
    except (ValueError, RecursionError):
        raise ValueError(f"{shown(document)} is not JSON") from None
    *parents, name = records.path_of(path.removeprefix("$."))
    holder = root
    for parent in parents:
        holder = holder.setdefault(parent, {}) if isinstance(holder, dict) else None
    if not isinstance(holder, dict):
        raise ValueError(f"{shown(path)} does not lead into an object")
    records.check_column([value])
    holder[name] = None if is_null(value) else value
    return records.encoded(root).decode()


def with_xml_node(document: Any, path: str, value: Any = None, namespace: str = "") -> str:
    """The last step is added, as an element or an @attribute. Those before it are made where missing."""
    from lxml import etree

    steps = path.strip("/ ").split("/")
    attribute = steps.pop()[1:] if steps[-1].startswith("@") else ""
    if not 0 < len(steps) <= records.MAX_DEPTH or not all(re.fullmatch(r"[\w.-]+", each) for each in steps):
        raise ValueError(f"{shown(path)} is not a path such as /Root/Item or /Root/Item/@id")
    tags = [f"{{{namespace}}}{step}" if namespace else step for step in steps]
    try:
        if text := as_text(document).strip():
            parser = etree.XMLParser(resolve_entities=False, no_network=True, encoding="utf-8")
            root = etree.fromstring(text.encode(), parser)
        else:
            root = etree.Element(tags[0], nsmap={None: namespace} if namespace else None)  # type: ignore[dict-item]
    except etree.XMLSyntaxError:
        raise ValueError(f"{shown(document)} is not XML") from None
    if etree.QName(root).localname != steps[0]:
        raise ValueError(f"{shown(path)} does not begin with the document's root")
    node = root
    for place, tag in enumerate(tags[1:], 2):
        present = node.findall(f"{{*}}{steps[place - 1]}") if attribute or place < len(tags) else []
        node = present[-1] if present else etree.SubElement(node, tag)
    if attribute:
        node.set(attribute, as_text(value))
    else:
        node.text = as_text(value) or None
    return etree.tostring(root, xml_declaration=True, encoding="utf-8").decode()
