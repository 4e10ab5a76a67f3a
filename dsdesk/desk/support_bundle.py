"""One zip file to hand to SAP or to dsdesk's maintainers, with correlation IDs and no secrets."""

import asyncio
import contextlib
import io
import platform
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from dsdesk import __version__
from dsdesk.connectors.oauth import Tokens
from dsdesk.connectors.secrets import Owner, Secret
from dsdesk.desk import connection_facts, views
from dsdesk.desk.desk import Desk
from dsdesk.model.definition import SECRET_NAME
from dsdesk.model.errors import KeyringUnavailable
from dsdesk.model.run import RunQuery

RECENT_RUNS = 50
_HIDDEN = "[hidden]"
_SECRET_SHAPES = (
    re.compile(r"(\b(?:Bearer|Basic) )[\w.~+/=-]{8,}"),
    re.compile(r"(\bhttps?://[^\s\"?]{1,2000}\?)[^\s\"\\]+"),
    re.compile(r"()\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*"),
    re.compile(r"(://[^\s/:@\"]{1,200}:)[^\s/@\"]{1,500}(?=@)"),
    re.compile(rf"({SECRET_NAME}\\?\"?(?:=|: \\?\"|:\\?\"))[^\s\"&\\]+", re.IGNORECASE),
)
_CORRELATION_ID = re.compile(r"[Cc]orrelation ?I[Dd]\W{1,8}([\w-]{8,80})")


async def support_bundle(desk: Desk, run_ids: Sequence[int] = ()) -> bytes:
    """About these runs, or else the most recent ones."""
    now = desk.clock.now()
    about = {
        "dsdesk": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "madeAt": now,
    }
    files = {
        "about.json": views.as_json(about | {"settings": desk.settings.current}),
        "connections.json": views.as_json(
            [connection_facts.view(c) for c in await desk.connections.listed()]
        ),
    }
    secrets = await _known_secrets(desk)
    for run, detail in await desk.runs.with_details(
        run_ids or await desk.runs.matching(RunQuery(), RECENT_RUNS)
    ):
        activity = [views.activity_view(entry) for entry in await desk.runs.activity(run.id)]
        trouble = {"troubleDetails": run.trouble.details} if run.trouble else {}
        files[f"run-{run.id}/run.json"] = views.as_json(
            views.run_view(run, now, detail) | trouble | {"activity": activity}
        )
        log = await desk.runs.log(run.id)
        files[f"run-{run.id}/{log.file_name}"] = log.content
        for pairs in (value for value in run.params.values() if isinstance(value, dict)):
            secrets |= {text for name, text in pairs.items() if re.search(SECRET_NAME, name, re.IGNORECASE)}
    return await asyncio.to_thread(_zipped, files, desk.profile.log, secrets)


async def _known_secrets(desk: Desk) -> set[str]:
    """Nothing of ours writes them anywhere, but a remote log may quote one."""
    found: set[str] = set()
    owners: list[Owner] = [*await desk.connections.listed(), *await desk.channels.listed()]
    for owner in owners:
        with contextlib.suppress(KeyringUnavailable):
            for secret in Secret:
                value = await desk.parts.secrets.get(owner, secret) or ""
                if value and secret is Secret.TOKENS:
                    tokens = msgspec.json.decode(value, type=Tokens)
                    found |= {tokens.access, tokens.refresh}
                found.add(value)
    return found


def _zipped(files: dict[str, bytes], own_log: Path, secrets: set[str]) -> bytes:
    with contextlib.suppress(OSError):
        files[own_log.name] = own_log.read_bytes()
    # Hiding a very short value would garble everything else, and its name is caught below.
    spellings = {
        form
        for text in secrets
        if len(text) >= 4
        for form in (text, msgspec.json.encode(text)[1:-1].decode())
    }
    buffer, correlations = io.BytesIO(), []
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            text = content.decode(errors="replace")
            for spelling in sorted(spellings, key=len, reverse=True):
                text = text.replace(spelling, _HIDDEN)
            for shape in _SECRET_SHAPES:
                text = shape.sub(rf"\1{_HIDDEN}", text)
            correlations += [f"{found}\t{name}\n" for found in dict.fromkeys(_CORRELATION_ID.findall(text))]
            bundle.writestr(name, text)
        bundle.writestr("correlation-ids.txt", "".join(correlations))
    return buffer.getvalue()
