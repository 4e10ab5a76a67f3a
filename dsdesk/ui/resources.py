"""Finds the files that ship beside the code."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def resource_path(name: str) -> Path:
    """Where a resource such as "icons/dsdesk.svg" is, in a wheel or in a checkout."""
    packaged = _PACKAGE / "_resources"
    return (packaged if packaged.is_dir() else _PACKAGE.parent / "resources") / name
