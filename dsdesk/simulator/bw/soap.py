"""Reads calls and writes answers as the SOAP runtime of an ABAP server does."""

from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

NAMESPACE = "urn:sap-com:document:sap:rfc:functions"
_SOAP = "http://schemas.xmlsoap.org/soap/envelope/"


def call_in(body: bytes) -> tuple[str, dict[str, Any]]:
    """The module's qualified name, and its parameters."""
    call = ElementTree.fromstring(body).find(f"{{{_SOAP}}}Body/*")
    if call is None:
        raise ElementTree.ParseError("no call")
    return call.tag, {child.tag: _value(child) for child in call}


def _value(element: ElementTree.Element) -> Any:
    if element.find("item") is not None:
        return [_value(row) for row in element]
    return {child.tag: _value(child) for child in element} if len(element) else element.text or ""


def _xml(value: Any) -> str:
    if isinstance(value, dict):
        return "".join(f"<{name}>{_xml(part)}</{name}>" for name, part in value.items())
    if isinstance(value, list):
        return "".join(f"<item>{_xml(row)}</item>" for row in value)
    return escape(str(value), {"\r": "&#13;"})


def _envelope(content: str) -> bytes:
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><SOAP-ENV:Envelope xmlns:SOAP-ENV="{_SOAP}">'
        f"<SOAP-ENV:Body>{content}</SOAP-ENV:Body></SOAP-ENV:Envelope>"
    ).encode()


def message(name: str, values: dict[str, Any], namespace: str = NAMESPACE) -> bytes:
    return _envelope(f'<urn:{name} xmlns:urn="{namespace}">{_xml(values)}</urn:{name}>')


def fault(code: str, text: str, module: str = "", exception: str = "") -> bytes:
    said = _xml({"Name": exception, "Text": text, "Message": {"ID": "RSPC", "Number": "004"}})
    detail = (
        f'<detail><rfc:{module}.Exception xmlns:rfc="{NAMESPACE}">{said}</rfc:{module}.Exception></detail>'
    )
    head = _xml(
        {"faultcode": f"SOAP-ENV:{code}", "faultstring": "Internal Server Error" if exception else text}
    )
    return _envelope(f"<SOAP-ENV:Fault>{head}{detail if exception else ''}</SOAP-ENV:Fault>")
