"""The way to a host: proxy and trust, and what it means when no connection comes about."""

import contextlib
import socket
import ssl
import urllib.request
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import httpx
import truststore

from dsdesk.model.connection import NO_PROXY, SYSTEM_PROXY, Connection, is_loopback
from dsdesk.model.errors import Unreachable

# OpenSSL's codes for a certificate that is trusted, but breaks the strict X.509 profile.
_STRICT_RULES = range(78, 95)
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)
_WRONG_HOST = (62, 64)
_LOGIN_REMEDY = "Enter the proxy user and password in the connection, or correct them."


def proxy_for(connection: Connection, url: str) -> str | None:
    if connection.proxy != SYSTEM_PROXY:
        return None if connection.proxy == NO_PROXY else connection.proxy
    parts = urlsplit(url)
    if is_loopback(parts.hostname or "") or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return _checked(proxy if "://" in proxy else f"http://{proxy}") if proxy else None


def _checked(proxy: str) -> str:
    with contextlib.suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(proxy)
        if url.scheme in ("http", "https") and url.host and url.raw_path == b"/" and not url.fragment:
            return proxy
    # The setting is not quoted: it may hold a password, and it cannot be taken apart.
    raise Unreachable(
        "proxy",
        "The system's proxy setting is not the address of an HTTP proxy.",
        "Correct it, name an HTTP proxy in the connection, or choose none.",
    )


def host_of(url: str) -> str:
    """Host and port, without the password that a system proxy setting may hold."""
    return urlsplit(url).netloc.rpartition("@")[2]


def trust_for(connection: Connection) -> ssl.SSLContext:
    """The system's trust store, and the connection's CA file on top of it."""
    context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not connection.lenient_ca:
        context.verify_flags |= ssl.VERIFY_X509_STRICT
    if connection.ca_file:
        try:
            context.load_verify_locations(connection.ca_file)
        except OSError as error:
            problem = (
                "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
            )
            remedy = "Choose the company's root certificate, exported as Base-64 (PEM)."
            raise Unreachable(
                "tls", f"The CA file {connection.ca_file} {problem}.", remedy, str(error)
            ) from error
    return context


def proxy_refusal(proxy: str, schemes: list[str]) -> Unreachable:
    """Explain a 407, given the Proxy-Authenticate headers that came with it."""
    names = list(dict.fromkeys(scheme.split()[0] for scheme in schemes if scheme.strip()))
    cause = f"The proxy {host_of(proxy)} wants a sign-in (407, {' or '.join(names) or 'no scheme named'})."
    if not names or "basic" in map(str.lower, names):
        return Unreachable("proxy", cause, _LOGIN_REMEDY)
    return Unreachable(
        "proxy",
        cause,
        "dsdesk signs in to proxies with Basic only. Point it at a local relay such as Px or Cntlm, "
        "or ask for SAP's hosts to be exempted.",
    )


def explain(error: httpx.TransportError, url: str, proxy: str | None) -> Unreachable:
    host = host_of(url)
    details = f"{type(error).__name__}: {error}"
    if tls := next((cause for cause in _causes(error) if isinstance(cause, ssl.SSLError)), None):
        return Unreachable("tls", *_explain_tls(tls, host), details)
    if proxy and isinstance(error, httpx.ProxyError):
        # Some proxies answer a wrong password with 401 instead of 407.
        if str(error).startswith("401"):
            cause = f"The proxy {host_of(proxy)} rejected the user or password."
            return Unreachable("proxy", cause, _LOGIN_REMEDY, details)
        cause = f"The proxy {host_of(proxy)} would not connect to {host} ({error})."
        return Unreachable("proxy", cause, "Check the address, and that the proxy allows it.", details)
    if proxy:
        cause = f"The proxy {host_of(proxy)} cannot be reached."
        return Unreachable("proxy", cause, "Check the network or VPN, and the connection's proxy.", details)
    if any(isinstance(cause, socket.gaierror) for cause in _causes(error)):
        remedy = "Check the spelling of the address, and the network or VPN."
        return Unreachable(
            "address", f"The name {urlsplit(url).hostname} is not known here.", remedy, details
        )
    problem = "did not answer in time" if isinstance(error, httpx.TimeoutException) else "cannot be reached"
    remedy = "Check the address, the network or VPN, and whether a proxy is needed."
    return Unreachable("address", f"{host} {problem}.", remedy, details)


def _explain_tls(error: ssl.SSLError, host: str) -> tuple[str, str]:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"No secure connection to {host} could be agreed.",
            "Check that this address and port speak HTTPS.",
        )
    code, reason = getattr(error, "verify_code", 0), getattr(error, "verify_message", error)
    if code in _STRICT_RULES:
        return (
            f"The certificates of {host} break the strict X.509 rules: {reason}.",
            "Company inspection proxies often do. If you trust this one, allow a non-conforming CA "
            "for this connection; trust and host name are still checked.",
        )
    if code in _WRONG_HOST:
        return f"The certificate of {host} was issued for another host.", "Check the address."
    if code in _UNKNOWN_ISSUER:
        return (
            f"The certificate of {host} comes from an issuer that this computer does not trust.",
            "If your company inspects TLS, add its root certificate to the system, "
            "or as the connection's CA file.",
        )
    return (
        f"The certificate of {host} is not accepted: {reason}.",
        "Check this computer's clock and trust store.",
    )


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


class _SawCertificate(Exception):
    pass


async def issuer_of(url: str, proxy: httpx.Proxy | None, patience: httpx.Timeout) -> str | None:
    """Who issued the certificate that a host presents. The handshake is all that is sent."""
    from cryptography import x509

    async def stop_after_handshake(event: str, info: dict[str, Any]) -> None:
        if event.endswith("start_tls.complete"):
            stream = info["return_value"]
            certificate = stream.get_extra_info("ssl_object").getpeercert(True)
            await stream.aclose()
            raise _SawCertificate(certificate)

    try:
        async with httpx.AsyncClient(verify=False, proxy=proxy, timeout=patience, trust_env=False) as client:
            await client.head(url, extensions={"trace": stop_after_handshake})
    except _SawCertificate as seen:
        return x509.load_der_x509_certificate(seen.args[0]).issuer.rfc4514_string()
    except httpx.HTTPError:
        pass
    return None
