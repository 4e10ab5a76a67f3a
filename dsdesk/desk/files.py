"""Writes a file whole or not at all."""

import asyncio
import os
import uuid
from pathlib import Path

from dsdesk.model.errors import DeskError


async def write_file(path: Path, content: bytes) -> None:
    try:
        await asyncio.to_thread(_write, path, content)
    except OSError as error:
        raise DeskError(
            f"{path} cannot be written: {error.strerror}.", "Nothing there was changed."
        ) from error


def _write(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():
        # A device or a pipe must be written to, not replaced.
        path.write_bytes(content)
        return
    target = path.resolve()
    partial = target.with_name(f".dsdesk-{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
