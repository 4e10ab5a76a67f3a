"""The controls that choose which runs are listed."""

from datetime import date, timedelta
from typing import cast

from PySide6.QtCore import QDate, QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QDateEdit

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.run import ACTIVE_STATUSES, RunQuery, RunStatus
from dsdesk.ui.forms.form import choices
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, MARGIN
from dsdesk.ui.widgets import button, holder, row, search_box

_CHIPS = {
    "All": RunQuery(),
    "Active": RunQuery(statuses=ACTIVE_STATUSES),
    "Needs reply": RunQuery(needs_reply=True),
    "Failed": RunQuery(statuses=(RunStatus.ERROR,)),
}
_BETWEEN = "between"
_PERIODS = {
    "": "Any time",
    "1": "Today",
    "2": "Since yesterday",
    "7": "Last 7 days",
    "30": "Last 30 days",
    _BETWEEN: "Between…",
}


class Filters(QObject):
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self.chips = {name: button(name, role="chip") for name in _CHIPS}
        self._group = QButtonGroup(self)
        for chip in self.chips.values():
            chip.setCheckable(True)
            self._group.addButton(chip)
        self.chips["All"].setChecked(True)
        self.search = search_box("Search name, space or log ID", 230)
        self.toggle = button("Filter", glyph="mdi6.filter-variant")
        self.toggle.setCheckable(True)
        self.boxes = {
            "Status": choices(
                {"": "Any status"} | {status.value: status.capitalize() for status in RunStatus}
            ),
            "Kind": choices({"": "Any kind"} | {key: each.label for key, each in DEFINITIONS.items()}),
            "Connection": choices({"": "Any connection"}),
            "Space": choices({"": "Any space"}),
            "Period": choices(_PERIODS),
        }
        self.days = {name: QDateEdit() for name in ("First day", "Last day")}
        self.bar = holder(
            row(*self.boxes.values(), *self.days.values(), None, margins=(MARGIN, 0, MARGIN, GAP))
        )
        self.bar.hide()
        for name, box in self.boxes.items():
            box.setAccessibleName(name)
            box.setMinimumWidth(140)
            box.currentIndexChanged.connect(self._announce)
        for name, day in self.days.items():
            day.setAccessibleName(name)
            day.setCalendarPopup(True)
            day.setDisplayFormat("yyyy-MM-dd")
            day.setDateRange(QDate(1971, 1, 1), QDate(2999, 1, 1))
            day.setDate(QDate.currentDate())
            day.setMinimumWidth(120)
            day.hide()
            day.dateChanged.connect(self._announce)
        self._group.buttonClicked.connect(lambda _chip: self._choose_chip())
        self.boxes["Status"].activated.connect(lambda _index: self._choose_status())
        self.search.textChanged.connect(self._announce)
        self.toggle.toggled.connect(self._show_bar)
        shell.counted.connect(self._show_counts)
        self._show_counts()

    @property
    def query(self) -> RunQuery:
        chip = _CHIPS[next(name for name, each in self.chips.items() if each.isChecked())]
        chosen = {
            name: box.currentData() if self.toggle.isChecked() else "" for name, box in self.boxes.items()
        }
        since, until = self._shell.desk.settings.days(*self._period(chosen["Period"]))
        return RunQuery(
            statuses=(RunStatus(chosen["Status"]),) if chosen["Status"] else chip.statuses,
            needs_reply=chip.needs_reply,
            search=self.search.text(),
            kind=chosen["Kind"] or "",
            connection_id=chosen["Connection"] or "",
            space=chosen["Space"] or "",
            since=since,
            until=until,
        )

    def reset(self) -> None:
        with QSignalBlocker(self):
            self.chips["All"].setChecked(True)
            self.search.clear()
            self.toggle.setChecked(False)
        self.changed.emit()

    def _period(self, period: str) -> tuple[date | None, date | None]:
        if period == _BETWEEN:
            first, last = sorted(cast(date, day.date().toPython()) for day in self.days.values())
            return first, last
        return self._shell.desk.settings.today - timedelta(days=int(period) - 1) if period else None, None

    def _choose_chip(self) -> None:
        self.boxes["Status"].setCurrentIndex(0)
        self._announce()

    def _choose_status(self) -> None:
        self.chips["All"].setChecked(True)
        self._announce()

    def _announce(self, *_: object) -> None:
        for day in self.days.values():
            day.setVisible(self.boxes["Period"].currentData() == _BETWEEN)
        self.changed.emit()

    def _show_bar(self, shown: bool) -> None:
        self.bar.setVisible(shown)
        if shown:
            self._shell.do(self._offer())
        self._announce()

    async def _offer(self) -> None:
        labels = {
            each.id: each.label + ("  (production)" if each.production else "")
            for each in self._shell.connections
        }
        _refill(self.boxes["Connection"], labels)
        _refill(self.boxes["Space"], {space: space for space in await self._shell.desk.runs.spaces()})
        self._announce()

    def _show_counts(self) -> None:
        counts = self._shell.counts
        for name, count in (
            ("Active", counts.active),
            ("Needs reply", counts.needs_reply),
            ("Failed", counts.failed),
        ):
            self.chips[name].setText(f"{name} {count:,}" if count else name)


def _refill(box: QComboBox, options: dict[str, str]) -> None:
    current, anything = box.currentData(), box.itemText(0)
    with QSignalBlocker(box):
        box.clear()
        for key, text in ({"": anything} | options).items():
            box.addItem(text, key)
        box.setCurrentIndex(max(0, box.findData(current)))
