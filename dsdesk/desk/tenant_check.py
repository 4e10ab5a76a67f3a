"""Checks dsdesk's assumptions on an operator's own tenant."""

from dsdesk import __version__
from dsdesk.connectors.datasphere.survey import Survey
from dsdesk.desk.desk import Desk
from dsdesk.desk.jobs import SPACE
from dsdesk.desk.views import as_json
from dsdesk.model.connection import Connection
from dsdesk.model.connection_kinds import DATASPHERE
from dsdesk.model.errors import InvalidInput


def survey_of(desk: Desk, connection: Connection, space: str = "") -> Survey:
    if connection.kind != DATASPHERE.key:
        raise InvalidInput(f"{connection.label} is not a Datasphere connection.", "Test it instead.")
    return Survey(
        desk.parts.client.session(connection), desk.parts.secrets, SPACE.clean(space) if space.strip() else ""
    )


def report_of(survey: Survey) -> bytes:
    return as_json({"dsdesk": __version__, "steps": survey.shapes})
