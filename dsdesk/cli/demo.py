"""`demo`: the window on the simulator, or without a display, the same story in the terminal."""

import click

from dsdesk.cli import reports
from dsdesk.cli.following import follow, has_ended
from dsdesk.cli.output import say
from dsdesk.cli.overview import say_overview
from dsdesk.cli.progress import progress
from dsdesk.cli.root import has_display
from dsdesk.cli.shell import ask, is_interactive, on_desk
from dsdesk.desk.desk import Desk
from dsdesk.diagram.workflow.kinds import WORKFLOW
from dsdesk.model.message import RETRY
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery

_OVERVIEW_SECONDS = 20


@click.command()
@click.option("--terminal", is_flag=True, help="Take the tour in the terminal even if there is a display.")
@click.pass_context
def demo(context: click.Context, terminal: bool) -> None:
    """Try dsdesk on a simulated tenant, in a throwaway profile."""
    if has_display() and not terminal:
        context.exit(context.obj.open(demo=True))
    from dsdesk.desk.demo import open_demo

    on_desk(_tour, open_demo)()


def _chapter(text: str, command: str) -> None:
    click.secho(f"\n{text}", bold=True)
    click.secho(f"$ dsdesk {command}", fg="cyan")


async def _tour(desk: Desk) -> None:
    say("A tour of dsdesk on a simulated tenant, in a throwaway profile. It takes about 15 seconds.")
    run_ids = sorted(await desk.runs.matching(RunQuery(statuses=ACTIVE_STATUSES)))
    named = {run.name: run.id for run in await desk.runs.get_many(run_ids)}
    chain, flow = named["TC_Sales_Daily"], named["RF_S4_Finance"]
    warehouse = min(await desk.runs.matching(RunQuery(kind=WORKFLOW)))
    _chapter("A workflow has just loaded a small SQLite warehouse.", f"show {warehouse}")
    reports.say_outcome(desk, await desk.runs.get(warehouse), await desk.runs.detail(warehouse))
    async with desk.driving(run_ids):
        _chapter(f"{len(run_ids)} jobs have been submitted. One chain is about to fail.", f"wait {chain}")
        with progress() as board:
            (failed,) = await follow(desk, [chain], has_ended, board)
        reports.say_outcome(desk, failed, await desk.runs.detail(chain))

        _chapter("A retry resumes it at the failed task.", f"retry {chain} --detach")
        await desk.runs.outcome(await desk.runs.command(chain, RETRY))
        reports.say_headline(desk, await desk.runs.get(chain))

        _chapter("Meanwhile, replications fail in a flow that keeps running.", f"wait {flow}")
        with progress() as board:
            (asking,) = await follow(desk, [flow], lambda run: run.needs_reply, board)
        message, _run = await desk.messages.get(asking.last_message_id or 0)
        keys = [choice.key for choice in message.question.replies]
        key = ask("Your reply", keys) if is_interactive() else keys[0]
        _chapter("The operator answers.", f"reply {message.id} {key}")
        await desk.runs.outcome(await desk.messages.reply(message.id, key))

        _chapter("The retried chain comes to its end.", f"wait {chain}")
        with progress() as board:
            (retried,) = await follow(desk, [chain], has_ended, board)
        reports.say_outcome(desk, retried, await desk.runs.detail(chain))

        _chapter("The watched jobs, with those that SAP's scheduler started, worst first.", "overview")
        await desk.fresh.overview(_OVERVIEW_SECONDS)
        say_overview(await desk.overview.rows(), desk.clock.now())

        _chapter("The jobs that were submitted here.", "runs")
        reports.say_runs(desk, await desk.runs.get_many(run_ids))
    say("\nThat was the tour. `dsdesk simulator` serves the same tenant for your own commands.")
