"""SOAP envelopes around function modules' parameters. Entities are never expanded."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree

from dsdesk.model.bw import Fields
from dsdesk.model.errors import InvalidInput

SOAP = "http://schemas.xmlsoap.org/soap/envelope/"

Element = etree._Element


class Malformed(Exception):
    """It is not the SOAP message that was expected."""


def parsed(body: bytes) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(body, parser)
    except etree.XMLSyntaxError as error:
        raise Malformed(f"It is not XML: {error.msg}") from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise Malformed("It has a document type, which SOAP forbids.")
    return root


class Message:
    """The element in an envelope's body: a call, its answer, or a fault."""

    def __init__(self, body: bytes) -> None:
        element = parsed(body).find(f"{{{SOAP}}}Body/*")
        if element is None:
            raise Malformed("It is not a SOAP 1.1 envelope.")
        self.element = element
        self.name = etree.QName(element).localname

    def text(self, path: str) -> str:
        return (self.element.findtext(path) or "").strip()

    @property
    def values(self) -> Fields:
        """The parameters that are neither a structure nor a table with rows."""
        return _fields(self.element)

    def structure(self, name: str) -> Fields:
        found = self.element.find(name)
        return {} if found is None else _fields(found)

    def table(self, name: str) -> list[Fields]:
        """Leading blanks are kept, since they may be part of a record."""
        return [_fields(row) or {"": row.text or ""} for row in self.element.iterfind(f"{name}/item")]


def _fields(parent: Element) -> Fields:
    return {str(child.tag): child.text or "" for child in parent if len(child) == 0}


def written(namespace: str, name: str, parameters: Mapping[str, Any]) -> bytes:
    """A value is text, a mapping for a structure, or a list of mappings for a table."""
    envelope = etree.Element(f"{{{SOAP}}}Envelope", nsmap={"soap": SOAP})
    body = etree.SubElement(envelope, f"{{{SOAP}}}Body")
    _fill(etree.SubElement(body, etree.QName(namespace, name), nsmap={"rfc": namespace}), parameters)
    return etree.tostring(envelope, encoding="utf-8", xml_declaration=True)


def _fill(element: Element, value: Any) -> None:
    if isinstance(value, Mapping):
        for name, part in value.items():
            _fill(etree.SubElement(element, _xml_name(name)), part)
    elif isinstance(value, list):
        for row in value:
            _fill(etree.SubElement(element, "item"), row)
    else:
        try:
            element.text = str(value)
        except ValueError:
            raise InvalidInput(f"{str(value)[:60]!r} holds a character that cannot be sent to BW.") from None


def _xml_name(name: str) -> str:
    """SAP's way to write a slash, or a digit at the front, in an element's name."""
    return re.sub(r"^\d", lambda digit: f"_--{ord(digit[0]):02X}", name.replace("/", "_-"))
