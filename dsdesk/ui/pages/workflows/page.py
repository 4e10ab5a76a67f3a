"""The Workflows page."""

from dsdesk.ui.pages.page import Page


class WorkflowsPage(Page):
    pass
