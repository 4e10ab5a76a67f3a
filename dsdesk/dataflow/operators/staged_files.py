"""The files that a graph has written so far, which no one else sees before it completes."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from dsdesk.connectors.control import Control
from dsdesk.connectors.whole_file import WholeFile
from dsdesk.dataflow import staging
from dsdesk.dataflow.instance import Shared
from dsdesk.model.errors import DeskError
from dsdesk.model.wording import counted, some_of

MAX_FILES = 10_000
_CHUNK_BYTES = 2**20


@dataclass
class Draft:
    replaces: bool
    # It goes after what the file holds when the graph completes.
    appends: bool = False
    # The graph may write it only because it is new.
    is_claimed: bool = False
    # Where its parts are in the scratch file.
    extents: list[range] = field(default_factory=list)


class StagedFiles(staging.Output):
    turn = staging.Turn.FILE

    def __init__(self, shared: Shared) -> None:
        self.drafts: dict[Path, Draft] = {}
        # What Read File has read, as its messages name it.
        self.sources: set[str] = set()
        self.lock = threading.RLock()
        self._token, self._scratch = shared.surroundings.token, shared.stage.scratch()
        self._end = 0
        self._ready: list[WholeFile] = []

    @classmethod
    def of(cls, shared: Shared) -> "StagedFiles":
        return shared.stage.output(cls, lambda: cls(shared))

    def begin(self, path: Path, draft: Draft) -> None:
        if path not in self.drafts and len(self.drafts) >= MAX_FILES:
            raise DeskError(f"A graph can write at most {MAX_FILES:,} files.")
        if path.exists() and not path.is_file():
            raise DeskError(f"{path} is not a file.")
        self.drafts[path] = draft

    def add(self, path: Path, content: bytes) -> None:
        with self.lock:
            extents, start = self.drafts[path].extents, self._end
            self._scratch.seek(start)
            self._end += self._scratch.write(content)
            if extents and extents[-1].stop == start:
                start = extents.pop().start
            extents.append(range(start, self._end))

    def chunks(self, path: Path, size: int = _CHUNK_BYTES) -> Iterator[bytes]:
        """The file as it will be."""
        draft = self.drafts.get(path)
        extents = list(draft.extents) if draft else []
        if not draft or (draft.appends and path.exists()):
            with path.open("rb") as file:
                yield from iter(lambda: file.read(size), b"")
        for extent in extents:
            for start in extent[::size]:
                with self.lock:
                    self._scratch.seek(start)
                    chunk = self._scratch.read(min(size, extent.stop - start))
                yield chunk

    def prepare(self, held: contextlib.ExitStack, control: Control) -> None:
        for number, (path, draft) in enumerate(self.drafts.items()):
            whole = WholeFile(path, f"{self._token}-{number}", replaces=draft.replaces)
            held.callback(whole.discard)
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
            whole.check()
            with whole.writing() as file:
                for chunk in self.chunks(path):
                    control.progress(f"Writing {path.name}")
                    file.write(chunk)
            self._ready.append(whole)
        names = [path.name for path in self.drafts]
        self.summary = f"Wrote {counted(len(names), 'file') if names[1:] else names[0]}" if names else ""

    def commit(self, done: list[str]) -> None:
        published = []
        try:
            for whole in self._ready:
                whole.publish()
                published.append(str(whole.path))
        finally:
            done += [f"Wrote {some_of(published)}."] if published else []
        for whole in {each.path.parent: each for each in self._ready}.values():
            whole.make_durable()
