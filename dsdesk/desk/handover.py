"""The summary of a shift, as text to paste and as one self-contained HTML page."""

import html
from collections import Counter
from datetime import datetime, timedelta

from msgspec import Struct

from dsdesk.desk.desk import Desk
from dsdesk.desk.messages import HISTORY_LENGTH, outcome_text
from dsdesk.desk.overview import Row
from dsdesk.model.connection import Reach
from dsdesk.model.errors import Failure
from dsdesk.model.message import Message
from dsdesk.model.run import ACTIVE_STATUSES, Run, RunDetail, RunQuery, RunStatus
from dsdesk.model.verdict import PAUSED, Verdict
from dsdesk.model.wording import counted, full_time, one_line, plain, short_time, some_of
from dsdesk.store import listing, runs
from dsdesk.store.commands import NOT_CARRIED_OUT

USUAL_HOURS = 12
HOURS = range(1, 24 * 31 + 1)
_MOST_ENTRIES = 500
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = (
    "body{font:14px/1.5 system-ui,sans-serif;max-width:60rem;margin:2rem auto;padding:0 1rem;color:#1b2330}"
    "h1{font-size:1.4rem;margin-bottom:0}h2{font-size:1.05rem;border-bottom:1px solid "
    "#8885;margin-top:1.8rem}"
    "ul{padding-left:1.2rem}li{margin:.5rem 0;overflow-wrap:anywhere}p{margin:.2rem 0}"
    "@media(prefers-color-scheme:dark){body{background:#171b22;color:#e5e9f0}}"
)


class Handover(Struct, frozen=True):
    title: str
    summary: list[str]
    # Under each heading, entries whose first line names the job.
    sections: dict[str, list[list[str]]]

    @property
    def text(self) -> str:
        lines = [self.title, *self.summary]
        for heading, entries in self.sections.items():
            lines += ["", heading, *("- " + "\n  ".join(entry) for entry in entries)]
        return plain("\n".join(lines)) + "\n"

    @property
    def page(self) -> bytes:
        def tagged(tag: str, *texts: str) -> str:
            return "".join(f"<{tag}>{html.escape(plain(text))}</{tag}>" for text in texts)

        parts = [
            '<!DOCTYPE html><html lang="en"><meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
            f"{tagged('title', self.title)}<style>{_STYLE}</style>",
            tagged("h1", self.title) + tagged("p", *self.summary),
        ]
        for heading, entries in self.sections.items():
            items = (f"<li>{tagged('strong', entry[0])}{tagged('p', *entry[1:])}</li>\n" for entry in entries)
            parts.append(f"{tagged('h2', heading)}<ul>\n{''.join(items)}</ul>")
        return "\n".join([*parts, "</html>\n"]).encode()


async def handover(desk: Desk, hours: int = USUAL_HOURS) -> Handover:
    now, zone = desk.clock.now(), desk.settings.zone
    since, writer = now - timedelta(hours=hours), _Writer(desk)
    rows, database = await desk.overview.rows(), desk.parts.database
    ended = await desk.runs.get_many(await database.read(listing.ended_since, since))
    if unexplained := [run.id for run in ended if run.unread and run.failure and not run.trouble]:
        await desk.fresh.found_runs(unexplained)
        ended = await desk.runs.get_many(run.id for run in ended)
    live = await desk.runs.get_many(await desk.runs.matching(RunQuery(statuses=ACTIVE_STATUSES)))
    problems = [row for row in rows if row.finding.key]
    on_the_board = {row.run.id for row in problems if row.run and row.finding.verdict is Verdict.FAILED}
    messages = [
        each
        for each in await desk.messages.listed(history=HISTORY_LENGTH)
        if (each[0].closed_at or now) >= since
    ]
    done = await database.read(runs.activity_since, since)
    acted_on = {run.id: run for run in await desk.runs.get_many({run_id for run_id, _entry in done})}
    details = {
        run.id: detail for run, detail in await desk.runs.with_details([run.id for _each, run in messages])
    }
    retried = [run for run in (*ended, *live) if run.retried_at]
    errors = {
        run.id: [each for each in await desk.runs.activity(run.id) if each.text.startswith("Error: ")]
        for run in retried
    }
    sections = {
        "Needs attention now": [writer.problem(row) for row in problems],
        "Other failures": [
            [writer.run(run), *writer.failure(run)]
            for run in ended
            if run.status is not RunStatus.COMPLETED and run.id not in on_the_board
        ],
        "Failed, and retried": [
            [
                writer.run(run),
                *(f"{writer.when(each.at)} {one_line(each.text, 1000)}" for each in errors[run.id]),
                f"Now {run.status}",
            ]
            for run in retried
        ],
        "Operator messages": [writer.message(message, run, details[run.id]) for message, run in messages],
        "Paused outside a maintenance set": [
            [writer.run(row.run)] for row in rows if row.run and row.finding.reason == PAUSED
        ],
        "Paused for maintenance": [
            [
                f"{each.name}, since {writer.when(each.at)} by {each.by}",
                some_of([f"{member.flow.space}/{member.flow.name}" for member in each.held], 50),
                *_noted(each.note),
            ]
            for each in await desk.maintenance.listed()
        ],
        "Who did what": [
            [
                writer.run(acted_on[run_id]),
                f"{writer.when(entry.at)} {entry.actor or 'dsdesk'}: {one_line(entry.text)}",
                *_noted(entry.note),
            ]
            for run_id, entry in done
            if NOT_CARRIED_OUT in entry.text
            or (entry.actor and (entry.note or not entry.text.startswith(("Submitted", "Started by"))))
        ],
    }
    verdicts, ends = Counter(row.finding.verdict for row in rows), Counter(run.status for run in ended)
    how = "".join(f", {count:,} {status}" for status, count in ends.most_common())
    summary = [
        f"{counted(len(ended), 'run')} ended{how.replace(',', ':', 1)}. {len(live):,} still under way."
    ]
    if rows:
        summary.append(
            "Watched jobs: "
            + ", ".join(f"{verdicts[each]:,} {each}" for each in Verdict if verdicts[each])
            + "."
        )
    for status in await desk.connections.statuses():
        if status.trouble and status.reach is not Reach.ONLINE:
            summary.append(
                f"No contact with {status.connection.label}, so its part may be out of date. {status.trouble}"
            )
    title = f"Handover, {full_time(since, zone)} to {full_time(now, zone)}"
    return Handover(
        title, summary, {heading: _capped(entries) for heading, entries in sections.items() if entries}
    )


class _Writer:
    def __init__(self, desk: Desk) -> None:
        self._zone, self._now = desk.settings.zone, desk.clock.now()

    def when(self, moment: datetime | None) -> str:
        return short_time(moment, self._zone, self._now)

    def run(self, run: Run) -> str:
        place = (run.connection + " (PROD)" * run.production).strip()
        known_as = f"log ID {run.log_id}" if run.log_id else f"run {run.id}"
        return " · ".join(filter(None, (run.name, place, run.space, known_as)))

    def failure(self, run: Run) -> list[str]:
        failure = run.failure or Failure("")
        correlations = [line for line in failure.details.splitlines() if line.startswith("Correlation")]
        return [f"{self.when(run.ended_at)} {run.status}: {one_line(str(failure), 1000)}", *correlations[-1:]]

    def problem(self, row: Row) -> list[str]:
        finding, connection = row.finding, row.connection
        named = f"{row.watch.label} · {connection.marked_label} · {row.watch.space}"
        about_a_run = row.run and finding.verdict is not Verdict.MISSED
        lines = [
            f"{finding.verdict.upper()}: {self.run(row.run) if row.run and about_a_run else named}",
            one_line(f"{finding.reason} {finding.remedy}", 1000),
        ]
        if row.run and about_a_run and row.run.failure:
            lines += self.failure(row.run)[1:]
        if given := row.acknowledgement:
            lines += [f"Acknowledged {self.when(given.at)} by {given.by}", *_noted(given.note)]
        return lines

    def message(self, message: Message, run: Run, detail: RunDetail) -> list[str]:
        worst = f" ({message.most_items:,} at the worst)" * (message.most_items > len(message.question.items))
        return [
            self.run(run),
            f"{self.when(message.raised_at)} {message.question.title}{worst}",
            *message.question.digest.splitlines()[1:],
            *(f"Correlation ID: {each}" for each in detail.correlation_ids[-1:]),
            outcome_text(message) or "Still waits for a reply",
            *_noted(message.note),
        ]


def _noted(note: str) -> list[str]:
    return [f"Note: {one_line(note, 2000)}"] if note else []


def _capped(entries: list[list[str]]) -> list[list[str]]:
    more = len(entries) - _MOST_ENTRIES
    return [*entries[:_MOST_ENTRIES], [f"And {more:,} more"]] if more > 0 else entries
