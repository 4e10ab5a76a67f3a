"""Where a graph's files are, and which of them it may write."""

import os
from pathlib import Path

from dsdesk.dataflow.instance import Instance
from dsdesk.model.errors import DeskError
from dsdesk.model.typed import full_path

# No program runs such a file, or takes it for its settings, merely because it is there.
_DATA_ENDINGS = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".xml", ".log", ".dat", ".bin", ".parquet"}


def located(instance: Instance, typed: str) -> Path:
    """With symbolic links followed, so that what is checked is what is written."""
    store, text = instance.settings.get("connection"), typed.strip().strip('"')
    if not text or not text.isprintable():
        raise DeskError(f"{typed[:60]!r} is not a path." if text else "It has no path.")
    if isinstance(store, dict) and store.get("vrepRoot"):
        text = text.lstrip("/")
    is_full = text.startswith("~") or Path(text).is_absolute()
    return Path(os.path.realpath(full_path(text) if is_full else instance.shared.surroundings.files / text))


def check_writable(instance: Instance, path: Path) -> bool:
    """True if it is writable only because it is new. A path in a message counts for nothing by itself."""
    around, configured = instance.shared.surroundings, instance.settings["path"]
    if path.is_relative_to(around.files.resolve()):
        return False
    if path.is_relative_to(around.profile.resolve()):
        raise DeskError(f"{path} is in dsdesk's profile, where a graph may write only to {around.files}.")
    is_configured = bool(configured.strip("/")) and path.is_relative_to(located(instance, configured))
    if (is_configured and instance.step.node.id in around.allowed) or around.is_own_file(path):
        return False
    is_plain = path.suffix.lower() in _DATA_ENDINGS and not any(part.startswith(".") for part in path.parts)
    if is_plain and not path.exists():
        return True
    raise DeskError(
        f"It has not been allowed to {'change' if is_plain else 'write'} {path}.",
        f"Look at what the graph writes, and allow it: dsdesk graph allow {instance.shared.plan.name}"
        if is_configured
        else "Set its Path to the folder in which it may write.",
    )
