"""Asks for a file name, and writes an export to it."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from dsdesk.desk.exports import Subject, exported, format_of
from dsdesk.desk.files import write_file
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.run import Run
from dsdesk.ui.dialogs.prompts import file_to_save
from dsdesk.ui.shell import Shell


async def save(
    shell: Shell, title: str, name: str, make: Callable[[Path], Awaitable[bytes]], *filters: str
) -> None:
    if path := await file_to_save(shell.window, title, name, *filters):
        await write_file(path, await shell.waiting(f"Writing {path.name}…", make(path)))
        shell.noticed.emit(f"Wrote {path}.")


async def save_table(shell: Shell, subject: Subject, run_ids: Sequence[int], name: str) -> None:
    async def make(path: Path) -> bytes:
        return await exported(shell.desk, subject, run_ids, format_of(path))

    await save(shell, f"Export {subject}", name, make, "CSV (*.csv)", "JSON (*.json)")


async def save_timeline(shell: Shell, run: Run) -> None:
    async def make(_path: Path) -> bytes:
        from dsdesk.ui.snapshot import timeline_png

        tasks = (await shell.desk.runs.detail(run.id)).tasks
        return timeline_png(
            tasks,
            shell.zone,
            run.ended_at or run.checked_at or shell.now,
            await shell.desk.timings.explained(run),
        )

    await save(shell, "Export the timeline", f"{run.name}-{run.id}", make, "PNG (*.png)")


async def save_log(shell: Shell, run: Run) -> None:
    async def make(_path: Path) -> bytes:
        return (await shell.desk.runs.log(run.id)).content

    await save(shell, "Save the log", DEFINITIONS[run.kind].log_file, make, "Log (*.log)")


async def save_bundle(shell: Shell, run_ids: Sequence[int] = ()) -> None:
    from dsdesk.desk.support_bundle import support_bundle

    await save(
        shell,
        "Support bundle",
        "dsdesk-support",
        lambda _path: support_bundle(shell.desk, run_ids),
        "Zip (*.zip)",
    )
