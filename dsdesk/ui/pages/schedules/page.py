"""The Schedules page."""

from dsdesk.ui.pages.page import Page


class SchedulesPage(Page):
    pass
