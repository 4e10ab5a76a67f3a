"""The Settings page. Each change is stored at once."""

import asyncio
from collections.abc import Callable

from PySide6.QtCore import QSignalBlocker

from dsdesk.desk.preferences import retention_warning, system_zone, zone_names
from dsdesk.model.alert import ALERT_LABELS, Channel
from dsdesk.model.errors import InvalidInput
from dsdesk.model.settings import REMIND_MINUTES, RETENTION_DAYS, THEMES
from dsdesk.store.events import Topic
from dsdesk.ui.cells import Cell, Column
from dsdesk.ui.dialogs.channel_editor import ChannelEditor
from dsdesk.ui.dialogs.prompts import confirm
from dsdesk.ui.forms.form import Form, choices, number, searchable, tick
from dsdesk.ui.pages.page import Page
from dsdesk.ui.scope import Work
from dsdesk.ui.shell import Shell
from dsdesk.ui.table import Table
from dsdesk.ui.theme import MARGIN, ROW_HEIGHT
from dsdesk.ui.widgets import button, column, holder, label, page_header, row, rule, scrolled

_COLUMNS = (Column("Name", 190), Column("Service", 150), Column("Sends", 250), Column("State"))


class SettingsPage(Page):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._channels: dict[str, Channel] = {}
        self.theme, self.zone = choices(THEMES), searchable(choices({}))
        self.alerts = {kind: tick(text, False) for kind, text in ALERT_LABELS.items()}
        self.remind = number(1, REMIND_MINUTES, " min")
        self.retention = number(0, RETENTION_DAYS, " days", "For ever")
        self._keep = button("Apply", lambda: shell.do(self._apply_retention()))
        self.general, notifications = Form(label_width=110), Form(label_width=150)
        self.general.add("theme", "Theme", self.theme)
        self.general.add(
            "time_zone", "Time zone", self.zone, "Every time is shown in it. Empty is this computer's."
        )
        self.general.add(
            "retention",
            "Keep runs",
            self.retention,
            "Older ones are deleted once they have ended.",
            lambda: None,
            self._keep,
        )
        notifications.add("alerts", "On this desktop, when", holder(column(*self.alerts.values(), spacing=2)))
        notifications.add("remind", "Remind after", self.remind, "How long Decide later puts a message off.")
        sides = row(
            column(label("General", "heading"), self.general),
            column(label("Notifications", "heading"), notifications),
            spacing=3 * MARGIN,
        )
        sides.setStretch(0, 1)
        sides.setStretch(1, 1)
        self.channels: Table[str] = Table("Channels", _COLUMNS, self._cells, shell.memory)
        self.channels.setMinimumHeight(4 * ROW_HEIGHT)
        self._for_chosen = [
            button("Send a test", lambda: self._do(self._test)),
            button("Edit…", lambda: self._do(self._edit)),
            button("Delete…", lambda: self._do(self._delete), "danger"),
        ]
        about = (
            "Alerts also go to these e-mail addresses, chats and webhooks, once each. "
            "They are sent only while the window or dsdesk serve runs: a sleeping laptop alerts nobody."
        )
        tools = row(
            label("Channels", "heading"),
            None,
            *self._for_chosen,
            button("Add channel…", lambda: shell.do(self._edit(Channel()))),
        )
        margins = (MARGIN, 14, MARGIN, 6)
        body = column(
            column(sides, margins=margins),
            rule(),
            column(tools, label(about, "muted", wrap=True), margins=margins),
            self.channels,
        )
        body.setStretchFactor(self.channels, 1)
        self.setLayout(column(page_header("Settings", None), rule(), scrolled(holder(body)), spacing=0))
        self.setFocusProxy(self.theme)
        self._connect()
        self.keep_fresh(self._load, Topic.SETTINGS)

    def _connect(self) -> None:
        self.theme.activated.connect(lambda: self._change(theme=self.theme.currentData()))
        self.zone.activated.connect(lambda: self._change(time_zone=self.zone.currentText()))
        if box := self.zone.lineEdit():
            box.setPlaceholderText(str(system_zone()))
            box.editingFinished.connect(lambda: self._change(time_zone=self.zone.currentText()))
        for each in self.alerts.values():
            each.clicked.connect(
                lambda: self._change(
                    desktop_alerts=[kind for kind, box in self.alerts.items() if box.isChecked()]
                )
            )
        self.remind.setKeyboardTracking(False)
        self.remind.valueChanged.connect(lambda minutes: self._change(remind_minutes=minutes))
        self.retention.valueChanged.connect(self._offer_apply)
        self.channels.selected.connect(self._update_buttons)
        self.channels.opened.connect(lambda: self._do(self._edit))

    async def _load(self) -> None:
        desk = self.shell.desk
        if not self.zone.count():
            self.zone.addItems(await asyncio.to_thread(zone_names))
        settings = await desk.settings.load()
        self.theme.setCurrentIndex(self.theme.findData(settings.theme))
        if not self.zone.hasFocus() and not self.general.fields["time_zone"].error:
            self.zone.setCurrentIndex(self.zone.findText(settings.time_zone))
        for kind, box in self.alerts.items():
            box.setChecked(kind in settings.desktop_alerts)
        with QSignalBlocker(self.remind):
            self.remind.setValue(settings.remind_minutes)
        self.retention.setValue(settings.retention_days)
        self._offer_apply()
        self._channels = {channel.id: channel for channel in await desk.channels.listed()}
        self.channels.show_rows(list(self._channels))
        self.channels.horizontalHeader().setVisible(bool(self._channels))
        if self._channels and self.channels.current is None:
            self.channels.choose(self.channels.keys[0])
        self._update_buttons()

    def _change(self, **fields: object) -> None:
        async def change() -> None:
            try:
                await self.shell.desk.settings.change(**fields)
            except InvalidInput as error:
                self.general.fields["time_zone"].refuse(str(error))
            else:
                if "time_zone" in fields:
                    self.general.fields["time_zone"].refuse("")

        self.shell.do(change())

    def _offer_apply(self) -> None:
        self._keep.setVisible(self.retention.value() != self.shell.desk.settings.current.retention_days)

    async def _apply_retention(self) -> None:
        settings, days = self.shell.desk.settings, self.retention.value()
        doomed = await settings.count_expired(days)
        if not doomed or await confirm(
            self, "Delete old runs?", retention_warning(doomed, days), "Delete them"
        ):
            await settings.change(retention_days=days)

    def _cells(self, channel_id: str) -> list[Cell]:
        channel = self._channels[channel_id]
        state = (
            Cell(channel.trouble, "danger")
            if channel.trouble
            else Cell(f"Address in {channel.secret_env or 'the keyring'}", "muted")
        )
        return [
            Cell(channel.name),
            Cell(channel.service, "muted"),
            Cell(", ".join(channel.kinds), "muted"),
            state,
        ]

    def _update_buttons(self) -> None:
        for each in self._for_chosen:
            each.setVisible(self.channels.current is not None)

    def _do(self, action: Callable[[Channel], Work]) -> None:
        if self.channels.current:
            self.shell.do(action(self._channels[self.channels.current]))

    async def _edit(self, channel: Channel) -> None:
        await ChannelEditor(self.shell, channel).ask()

    async def _test(self, channel: Channel) -> None:
        await self.shell.waiting(f"Sending to {channel.name}…", self.shell.desk.channels.test(channel))
        self.shell.noticed.emit(f"A test was sent to {channel.name}.")

    async def _delete(self, channel: Channel) -> None:
        if await confirm(
            self, f"Delete {channel.name}?", "No more alerts go there, and its address is deleted.", "Delete"
        ):
            await self.shell.desk.channels.remove(channel)
