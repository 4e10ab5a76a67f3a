"""To File, Read File and Write File."""

import itertools
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from dsdesk.dataflow.instance import Instance
from dsdesk.dataflow.message import MAX_MESSAGE_BYTES, Message
from dsdesk.dataflow.operators.paths import check_writable, located
from dsdesk.dataflow.operators.staged_files import Draft, StagedFiles
from dsdesk.dataflow.values import Series, attributes_of, batch_attributes, body_of, bytes_of, text_of
from dsdesk.diagram.graph import operators_sap as sap
from dsdesk.diagram.graph.operators_base import TRUE
from dsdesk.model.errors import DeskError

_PREFIXES = ("", "k", "m")


def to_file(instance: Instance) -> None:
    for port, parcel in instance.parcels():
        attributes = attributes_of(parcel.value)
        if port == "path":
            instance.send("file", Message(b"", attributes | {"file": {"path": text_of(parcel.value)}}))
        else:
            instance.send("file", Message(body_of(parcel.value), attributes), parcel.size)


def _path_in(value: Any) -> str:
    file = attributes_of(value).get("file")
    return str(file.get("path") or "") if isinstance(file, dict) else ""


def _report(instance: Instance, error: DeskError, attributes: dict[str, Any]) -> None:
    if "error" not in instance.seat.outputs:
        raise error
    instance.log(str(error), "WARNING")
    instance.send("error", Message(str(error), attributes | {"message.error": True}))


def read_file(instance: Instance) -> None:
    configured = instance.settings["path"]
    if instance.settings["mode"] == sap.READ_ONCE or not instance.seat.inputs:
        instance.ignore("ref")
        _read(instance, located(instance, configured), {})
        return
    series = Series()
    for value in instance.arrivals():
        # A writer tells of each file once, but a reader of each batch.
        series.follow(value)
        if not series.is_open:
            _read(instance, located(instance, _path_in(value) or configured), attributes_of(value))


def _read(instance: Instance, path: Path, attributes: dict[str, Any]) -> None:
    files, steps = StagedFiles.of(instance.shared), instance.shared.plan.steps
    attributes = attributes | {"file": {"path": str(path)}}
    files.sources.add(str(path))
    is_batched = instance.settings["outputInBatches"] == TRUE or all(
        steps[each.link.target].operator.joins_batches for each in instance.seat.outputs.get("file", ())
    )
    size = _batch_size(instance.settings["outputBatchSize"]) if is_batched else MAX_MESSAGE_BYTES
    chunks = files.chunks(path, size)
    try:
        if path not in files.drafts and not path.is_file():
            raise DeskError(f"{path} is not a file." if path.exists() else f"There is no file {path}.")
        chunk = next(chunks, b"")
    except (DeskError, OSError) as error:
        _report(instance, error if isinstance(error, DeskError) else _unreadable(path, error), attributes)
        return
    whole = bytearray()
    try:
        for index, following in enumerate(itertools.chain(chunks, [None])):
            if is_batched:
                batch = batch_attributes(index, is_last=following is None)
                instance.send("file", Message(chunk, attributes | batch))
            elif len(whole := whole + chunk) > MAX_MESSAGE_BYTES:
                raise DeskError(f"{path} is larger than a message's 10 MB.", "Set In batches to Yes.")
            instance.check_wanted()
            chunk = following or b""
    except OSError as error:
        raise _unreadable(path, error) from None
    if not is_batched:
        instance.send("file", Message(bytes(whole), attributes | batch_attributes(0, is_last=True)))


def _unreadable(path: Path, error: OSError) -> DeskError:
    return DeskError(f"{path} cannot be read: {error.strerror}.")


def _batch_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,9}) ?([km]?)(i?)b?", text.lower())
    size = int(found[1]) * (1024 if found[3] else 1000) ** _PREFIXES.index(found[2]) if found else 0
    if not 0 < size <= MAX_MESSAGE_BYTES:
        raise DeskError(f"Batch size cannot be {text[:40]!r}.", "Give one such as 64KiB or 1MB, up to 10MiB.")
    return int(size)


def write_file(instance: Instance) -> None:
    files = StagedFiles.of(instance.shared)
    series: defaultdict[str, Series] = defaultdict(Series)
    # Where the batches go of each file that is under way. Nowhere, if it is passed over.
    targets: dict[str, Path | None] = {}
    for value in instance.arrivals():
        key = _path_in(value) if instance.settings["pathMode"] == sap.DYNAMIC else ""
        attributes = attributes_of(value)
        if not series[key].is_open:
            try:
                with files.lock:
                    targets[key] = _begin(instance, files, _destination(instance, files, key))
            except DeskError as error:
                targets[key] = None
                _report(instance, error, attributes)
        series[key].follow(value)
        if path := targets[key]:
            files.add(path, bytes_of(value))
        if not series[key].is_open:
            del series[key], targets[key]
            if path:
                told = {"file": {"path": str(path)}} | batch_attributes(0, is_last=True)
                instance.send("file", Message(b"", attributes | told))
    for each in series.values():
        each.finish()


def _destination(instance: Instance, files: StagedFiles, named: str) -> Path:
    configured = instance.settings["path"]
    if named and configured.strip("/"):
        place = located(instance, configured)
        is_folder = place.is_dir() or configured.endswith(("/", "\\"))
        # Such a message says where it comes from, and following it would change the original.
        if named in files.sources:
            return located(instance, str(place / Path(named).name)) if is_folder else place
        if is_folder and not Path(named).is_absolute():
            return located(instance, str(place / named))
    return located(instance, named or configured)


def _begin(instance: Instance, files: StagedFiles, path: Path) -> Path | None:
    mode, if_exists = instance.settings["mode"], instance.settings["ifExist"]

    def is_taken(path: Path) -> bool:
        return path in files.drafts or path.exists()

    if mode == sap.CREATE_ONLY and is_taken(path):
        if if_exists == sap.FAIL:
            by = "has been written by this run" if path in files.drafts else "exists"
            raise DeskError(f"{path} {by} already.", "Set Mode to Overwrite or Append.")
        if if_exists == sap.IGNORE:
            instance.log(f"{path} exists, and is left as it is.")
            return None
        numbered = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(1))
        path = next(itertools.filterfalse(is_taken, numbered))
    is_claimed = check_writable(instance, path)
    if mode == sap.OVERWRITE and path in files.drafts:
        instance.shared.warn(
            f"{instance.step.label} overwrote {path.name} with each message, so it has the last."
        )
    if mode != sap.APPEND or path not in files.drafts:
        replaces = mode != sap.CREATE_ONLY and not is_claimed
        files.begin(path, Draft(replaces, mode == sap.APPEND, is_claimed and mode != sap.CREATE_ONLY))
    return path
