"""`schedule` and its subcommands."""

from typing import Any

import click
from msgspec import structs

from dsdesk.cli.following import follow_and_report
from dsdesk.cli.output import remark, say, say_facts, say_json, say_table
from dsdesk.cli.schedule_options import given_schedule, schedule_options, zone_option
from dsdesk.cli.shell import json_option, on_desk
from dsdesk.cli.signing_in import make_ready_to_drive
from dsdesk.cli.submitting import detach_option
from dsdesk.desk import schedule_facts as told
from dsdesk.desk.desk import Desk
from dsdesk.desk.schedule_input import instant_in, zone_in
from dsdesk.desk.schedules import Prospect, starts_at_once
from dsdesk.model.cron.reading import pattern_of
from dsdesk.model.run import Run, iso_time
from dsdesk.model.schedule import ONLY_WHILE_RUNNING, Outcome, Schedule
from dsdesk.model.timetable import Cron, Timetable
from dsdesk.model.wording import full_time
from dsdesk.store.schedules import KEPT_FIRINGS

_NEXT_TIMES = 5
_name = click.argument("name")


@click.group()
def schedule() -> None:
    """Run templates and workflows at set times.

    Schedules fire only while the window or `dsdesk serve` is running.
    """


@schedule.command()
@click.argument("expression")
@click.option("--from", "since", metavar="ISO_TIME", help="From this time on, inclusive. [default: now]")
@zone_option
@click.option(
    "--count", type=click.IntRange(1, 100_000), default=10, metavar="N", help="How many. [default: 10]"
)
@json_option
@on_desk
async def preview(
    desk: Desk, expression: str, since: str | None, zone: str | None, count: int, as_json: bool
) -> None:
    """List the times at which a cron expression fires.

    EXPRESSION has SAP's seven fields (year month day dayOfWeek hour minute second) or Unix's five (minute
    hour day-of-month month day-of-week). Put it in quotes.
    """
    pattern, timetable = (
        pattern_of(expression),
        Timetable(Cron(expression), zone_in(zone or "", desk.settings.zone)),
    )
    shown_in = timetable.tzinfo
    times = timetable.upcoming(instant_in(since, "--from", shown_in) if since else desk.clock.now(), count)
    if as_json:
        say_json([time.astimezone(shown_in).isoformat() for time in times])
        return
    remark(f"{pattern.words} ({timetable.zone})\n{pattern.labelled}")
    for time in times:
        say(f"{time.astimezone(shown_in).isoformat()}  {time.astimezone(shown_in):%a}")
    if len(times) < count:
        remark("It has no later times.")


@schedule.command()
@_name
@schedule_options
@click.option("--paused", is_flag=True, help="Do not fire until it is resumed.")
@detach_option
@json_option
@on_desk
async def add(desk: Desk, name: str, paused: bool, **options: Any) -> int:
    """Schedule a template or a workflow.

    Options such as --input fill what it leaves open, and may hold dates such as '${yesterday}'. With
    --immediate, this waits for the run as `dsdesk run` does.
    """
    draft = await given_schedule(desk, name, options, None)
    return await _save(desk, structs.replace(draft, paused=paused), None, options)


@schedule.command()
@_name
@click.option("--rename", metavar="NAME", help="Its new name.")
@schedule_options
@detach_option
@json_option
@on_desk
async def edit(desk: Desk, name: str, rename: str | None, **options: Any) -> int:
    """Change a schedule. An empty value goes back to the target's own."""
    earlier = (await desk.schedules.find(name)).schedule
    draft = await given_schedule(desk, earlier.name if rename is None else rename, options, earlier)
    return await _save(desk, draft, earlier, options)


async def _save(desk: Desk, draft: Schedule, earlier: Schedule | None, options: dict[str, Any]) -> int:
    if starts_at_once(draft, earlier):
        await make_ready_to_drive(desk, (await desk.schedules.preview(draft)).connection_ids)
    saved, run = await desk.schedules.save(draft)
    if run:
        return await _follow(desk, run, options)
    await _show(desk, saved.name, 0, as_json=options["as_json"])
    return 0


async def _follow(desk: Desk, run: Run, options: dict[str, Any]) -> int:
    async with desk.driving([run.id]):
        return await follow_and_report(desk, [run.id], detach=options["detach"], as_json=options["as_json"])


@schedule.command("list")
@json_option
@on_desk
async def list_them(desk: Desk, as_json: bool) -> None:
    """List the schedules, with their next time and last result."""
    standings, prospects = await desk.schedules.listed(), await desk.schedules.prospects()
    zone, now = desk.settings.zone, desk.clock.now()
    found = [(each, prospects.get(each.schedule.id, Prospect())) for each in standings]
    if as_json:
        say_json([told.schedule_view(each, prospect, now) for each, prospect in found])
        return
    rows = (
        (
            each.schedule.name,
            each.target_name + (" [PROD]" if prospect.production else ""),
            told.next_text(each.schedule, zone, now),
            told.result_word(each.last) if each.last else "",
            told.rule_text(each.schedule.timetable, zone),
        )
        for each, prospect in found
    )
    say_table(("NAME", "RUNS", "NEXT", "LAST", "WHEN"), rows, "There are no schedules.")
    for each, prospect in found:
        if warning := told.warning_of(each.schedule, prospect, now):
            remark(f"Warning: {each.schedule.name}: {warning}")
    if any(each.schedule.next_due for each in standings):
        _warn_if_nothing_fires(desk)


@schedule.command()
@_name
@click.option(
    "--limit",
    type=click.IntRange(0, KEPT_FIRINGS),
    default=20,
    metavar="N",
    help="Lines of history. [default: 20]",
)
@json_option
@on_desk
async def show(desk: Desk, name: str, limit: int, as_json: bool) -> None:
    """Show a schedule, its next times, and what it started, skipped and missed."""
    await _show(desk, name, limit, as_json=as_json)


async def _show(desk: Desk, name: str, limit: int, *, as_json: bool) -> None:
    standing, now = await desk.schedules.find(name), desk.clock.now()
    chosen, zone = standing.schedule, standing.schedule.timetable.tzinfo
    prospect = (await desk.schedules.prospects(chosen))[chosen.id]
    history = [*told.unrecorded(chosen, now), *await desk.schedules.history(chosen, limit)][:limit]
    times = told.next_times(chosen, now, _NEXT_TIMES)
    if as_json:
        more = {"nextTimes": [*map(iso_time, times)], "history": [*map(told.entry_view, history)]}
        say_json(told.schedule_view(standing, prospect, now) | more)
    else:
        coming = "\n".join(told.with_weekday(time, zone) for time in times)
        title = chosen.name + (" [PROD]" if prospect.production else "")
        say_facts(
            [
                ("Schedule", title),
                *told.facts_of(standing),
                ("Next", coming or told.next_text(chosen, zone, now)),
            ]
        )
        if history:
            say()
        rows = (
            (
                full_time(entry.firing.due, zone),
                told.result_word(entry),
                entry.run.id if entry.run and entry.firing.outcome is Outcome.STARTED else "",
                told.result_text(entry, zone),
            )
            for entry in history
        )
        say_table(("DUE", "RESULT", "RUN", "REMARK"), rows)
    if warning := told.warning_of(chosen, prospect, now):
        remark(f"Warning: {warning}")
    if chosen.next_due:
        _warn_if_nothing_fires(desk)


def _warn_if_nothing_fires(desk: Desk) -> None:
    if not desk.schedules.scheduler.is_running_anywhere:
        remark(f"Warning: {ONLY_WHILE_RUNNING} Neither is running now.")


@schedule.command()
@_name
@on_desk
async def pause(desk: Desk, name: str) -> None:
    """Stop a schedule from firing. A run that is under way goes on."""
    chosen = (await desk.schedules.find(name)).schedule
    await desk.schedules.set_paused(chosen, paused=True)
    say(f"Paused {chosen.name}.")


@schedule.command()
@_name
@on_desk
async def resume(desk: Desk, name: str) -> None:
    """Let a schedule fire again. Times during the pause are not made up."""
    await desk.schedules.set_paused((await desk.schedules.find(name)).schedule, paused=False)
    chosen = (await desk.schedules.find(name)).schedule
    say(f"Resumed {chosen.name}. Next: {told.next_text(chosen, desk.settings.zone, desk.clock.now())}.")
    if chosen.next_due:
        _warn_if_nothing_fires(desk)


@schedule.command("run-now")
@_name
@detach_option
@json_option
@on_desk
async def run_now(desk: Desk, name: str, **options: Any) -> int:
    """Run a schedule's job once, now, and wait for its end."""
    chosen = (await desk.schedules.find(name)).schedule
    await make_ready_to_drive(desk, (await desk.schedules.prospects(chosen))[chosen.id].connection_ids)
    return await _follow(desk, await desk.schedules.run_now(chosen), options)


@schedule.command()
@_name
@on_desk
async def remove(desk: Desk, name: str) -> None:
    """Delete a schedule and its history. Its runs stay."""
    chosen = (await desk.schedules.find(name)).schedule
    await desk.schedules.remove(chosen)
    say(f"Deleted {chosen.name}.")
