"""Runs and messages in words, for people rather than scripts."""

import textwrap
from collections.abc import Sequence

from dsdesk.cli.output import marked, remark, say, say_facts, say_table
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.desk.messages import outcome_text
from dsdesk.desk.outputs import outputs_of
from dsdesk.model.message import RETRY, Message, MessageStatus
from dsdesk.model.run import Run, RunDetail
from dsdesk.model.wording import age, duration, full_time, one_line, progress_text, short_time, status_word


def say_runs(desk: Desk, runs: Sequence[Run]) -> None:
    now, zone = desk.clock.now(), desk.settings.zone
    say_table(
        ("RUN", "STATUS", "NAME", "KIND", "CONNECTION", "SPACE", "LOG ID", "STARTED", "DURATION", "PROGRESS"),
        (
            (
                *(
                    run.id,
                    status_word(run),
                    run.name,
                    DEFINITIONS[run.kind].label,
                    marked(run),
                    run.space,
                    run.log_id,
                ),
                *(short_time(run.started_at or run.submitted_at, zone, now), duration(run.seconds(now))),
                one_line(progress_text(run), 100),
            )
            for run in runs
        ),
        "No runs match. `dsdesk run --help` shows how to submit one.",
        spare=("KIND", "LOG ID", "SPACE", "DURATION", "STARTED"),
    )


def say_headline(desk: Desk, run: Run) -> None:
    now = desk.clock.now()
    parts = [status_word(run), marked(run), run.space, f"log ID {run.log_id}" if run.log_id else ""]
    parts.append(duration(run.seconds(now)) if run.started_at else "")
    if run.checked_at and not run.status.is_final:
        parts.append(f"updated {age(run.checked_at, now)}")
    say(f"Run {run.id} {run.name}: {' · '.join(filter(None, parts))}")
    for text in filter(None, (run.failure, run.trouble, run.notice)):
        say(str(text))
    if run.failure and run.failure.attach_to:
        remark(f"To follow it: dsdesk attach --run {run.id}")
    elif RETRY in run.offers:
        remark(f"To resume it at the failed task: dsdesk retry {run.id}")


def say_outcome(desk: Desk, run: Run, detail: RunDetail) -> None:
    if run.status.is_final:
        say_parts(desk, run, detail)
    if outputs := outputs_of(run, detail):
        say_facts(outputs)
    say_headline(desk, run)


def say_parts(desk: Desk, run: Run, detail: RunDetail) -> None:
    now, zone = run.ended_at or desk.clock.now(), desk.settings.zone
    say_table(
        ("TASK", "STATUS", "START", "END", "DURATION", "NOTE"),
        (
            (
                *(
                    "  " * task.depth + task.label + (f" (run {task.run_id})" if task.run_id else ""),
                    task.status,
                    full_time(task.start, zone),
                    full_time(task.end, zone),
                ),
                *(duration(task.seconds(now)), task.note),
            )
            for task in detail.tasks
        ),
        spare=("END", "START"),
    )
    say_table(
        ("OBJECT", "STATUS", "LAST TRANSFER", "CAUSE"),
        (
            (item.name, item.status, full_time(item.last_transfer, zone), item.cause)
            for item in detail.objects
        ),
        spare=("LAST TRANSFER",),
    )


def message_text(message: Message, run: Run) -> str:
    question = message.question
    lines = [
        " · ".join(filter(None, (f"Message {message.id}", f"run {run.id}", marked(run), run.space))),
        textwrap.indent(question.text, "  "),
    ]
    if message.note:
        lines.append(f"  Note: {message.note}")
    if message.refusal:
        lines.append(f"  The last reply was not carried out: {message.refusal}")
    if message.status is not MessageStatus.OPEN:
        return "\n".join((*lines, f"  {outcome_text(message)}"))
    width = max(len(choice.key) for choice in question.replies)
    for choice in question.replies:
        consequence = choice.consequence.replace("ticked ", "")
        lines.append(f"  dsdesk reply {message.id} {choice.key:<{width}}  {choice.label}")
        lines.append(textwrap.indent(textwrap.fill(consequence, 72), " " * 6))
    return "\n".join(lines)
