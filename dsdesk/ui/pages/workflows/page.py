"""The Workflows page."""

from dsdesk.ui.pages.drawings.page import DrawingsPage
from dsdesk.ui.pages.workflows.actions import WorkflowActions
from dsdesk.ui.pages.workflows.listing import WorkflowListing
from dsdesk.ui.shell import Shell


class WorkflowsPage(DrawingsPage):
    glyph = "mdi6.sitemap-outline"
    purpose = (
        "A workflow runs jobs one after another or side by side, across spaces, tenants and databases. "
        "Draw one, or import it from dsdesk or from a .dwftaskchain file."
    )

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell, WorkflowActions(shell), WorkflowListing(shell))
