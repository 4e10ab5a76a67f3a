"""What there is to say about a run or a template, as labelled lines for either front end."""

from datetime import date, tzinfo

from dsdesk.desk.connections import Status
from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.connection import Reach
from dsdesk.model.run import Run
from dsdesk.model.template import Template
from dsdesk.model.wording import duration, full_time, policy_text

Facts = list[tuple[str, str]]

_ASKED = "(asked at submission)"
_REACHES = {
    Reach.UNTRIED: "Not contacted yet",
    Reach.ONLINE: "Online",
    Reach.OFFLINE: "Offline",
    Reach.SIGN_IN: "Sign-in needed",
}


def reach_word(status: Status) -> str:
    return _REACHES[status.reach]


def inputs_of(run: Run) -> Facts:
    inputs = DEFINITIONS[run.kind].inputs
    return _filled(
        [(parameter.label, parameter.shown(run.params.get(parameter.name))) for parameter in inputs]
    )


def record_of(run: Run, zone: tzinfo) -> Facts:
    return _filled(
        [
            ("Log ID", (run.log_id or "") + (" (inferred from the history)" if run.inferred else "")),
            ("Remote ID", run.remote_id or ""),
            ("Template", run.template),
            ("Rules", policy_text(run.policy)),
            (
                "Submitted",
                "Elsewhere; a watch found it"
                if run.elsewhere
                else f"{full_time(run.submitted_at, zone)} by {run.submitted_by}",
            ),
            ("Started", full_time(run.started_at, zone) if run.started_at else ""),
            ("Ended", full_time(run.ended_at, zone) if run.ended_at else ""),
            ("Duration", duration(run.seconds(run.ended_at)) if run.ended_at and run.started_at else ""),
            ("Restarted as", f"Run {run.restarted_as}" if run.restarted_as else ""),
        ]
    )


def of_template(template: Template, today: date) -> Facts:
    definition = DEFINITIONS[template.kind]
    values = template.values(definition, today)
    facts = [
        ("Kind", definition.label),
        ("Partition", template.partition),
        ("Application", template.application),
    ]
    for parameter in definition.inputs:
        default, value = template.defaults.get(parameter.name), values.get(parameter.name)
        if isinstance(default, dict) and isinstance(value, dict):
            text = parameter.shown({name: _previewed(default[name], value[name]) for name in default})
        elif default:
            text = parameter.shown(_previewed(default, str(value)))
        else:
            text = parameter.shown(parameter.default) or (_ASKED if parameter.required else "")
        facts.append((parameter.label, text))
    return _filled([*facts, ("Rules", policy_text(template.policy))])


def _previewed(default: str, value: str) -> str:
    return (default or _ASKED) if default == value else f"{default}  →  {value}"


def _filled(facts: Facts) -> Facts:
    return [(label, text) for label, text in facts if text]
