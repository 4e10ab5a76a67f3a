"""The form that says when a schedule is due, with a preview that follows the typing."""

import contextlib
from zoneinfo import ZoneInfo

from PySide6.QtWidgets import QButtonGroup

from dsdesk.desk import schedule_input
from dsdesk.desk.preferences import zone_names
from dsdesk.desk.schedule_facts import with_weekday
from dsdesk.model.cron.reading import SYNTAXES, pattern_of
from dsdesk.model.errors import InvalidInput
from dsdesk.model.timetable import INTERVALS, Cron, Discrete, Immediate, Rule, Timetable, Unit, typed_time
from dsdesk.ui.forms.form import Form, choices, line, number, searchable
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, holder, label, row

_PREVIEWED = 5
_KINDS: dict[type[Rule], tuple[str, tuple[str, ...]]] = {
    Cron: ("Cron", ("expression",)),
    Discrete: ("Interval", ("interval", "start", "end")),
    Immediate: ("Immediate", ()),
}


class TimetableForm(Form):
    def __init__(self, shell: Shell, timetable: Timetable | None) -> None:
        super().__init__(label_width=90)
        self._shell = shell
        rule = timetable.rule if timetable else Cron("")
        zone = timetable.tzinfo if timetable else shell.zone
        discrete = rule if isinstance(rule, Discrete) else None
        self._kind: type[Rule] = type(rule)
        self._expression = line(rule.expression if isinstance(rule, Cron) else "", "* * * mon:fri 6 30 0")
        self._interval = number(discrete.interval if discrete else 1, INTERVALS)
        self._unit = choices(
            {unit.value: unit.value for unit in Unit}, discrete.unit if discrete else Unit.DAYS
        )
        self._unit.setAccessibleName("Unit")
        self._unit.installEventFilter(self)
        self._start = line(
            typed_time(discrete.start) if discrete else schedule_input.next_minute(shell.now, zone)
        )
        self._end = line(typed_time(discrete.end) if discrete and discrete.end else "", "No end")
        self._zone = searchable(choices({name: name for name in zone_names()}))
        self._zone.setEditText(str(zone))
        self._words, self._times = label(role="strong", wrap=True), label(wrap=True)
        self._times.setMinimumHeight(_PREVIEWED * self.fontMetrics().lineSpacing())
        group, chips = QButtonGroup(self), row(spacing=4)
        for kind, (title, _fields) in _KINDS.items():
            chip = button(title, role="chip")
            chip.setCheckable(True)
            chip.setChecked(kind is self._kind)
            chip.toggled.connect(lambda is_on, kind=kind: self._switch_to(kind) if is_on else None)
            group.addButton(chip)
            chips.addWidget(chip)
        chips.addStretch()
        self.add("kind", "When", holder(chips))
        self.add("expression", "Expression", self._expression, f"{SYNTAXES}.", self._pattern_labels)
        self.add("interval", "Every", self._interval, "", lambda: None, self._unit)
        self.add(
            "start",
            "Start",
            self._start,
            "",
            lambda: schedule_input.start_in(self._start.text(), self._any_zone),
        )
        self.add("end", "End", self._end, "", lambda: schedule_input.end_in(self._end.text(), self._any_zone))
        zone_field = self.add("zone", "Time zone", self._zone, "", self._zone_name)
        self._zone.currentIndexChanged.connect(zone_field.validate)
        self._zone.editTextChanged.connect(lambda _text: zone_field.revalidate())
        self.add("preview", "Preview", holder(column(self._words, self._times, None, margins=(0, 6, 0, 0))))
        for changed in (
            *(box.textChanged for box in (self._expression, self._start, self._end)),
            self._interval.valueChanged,
            self._unit.currentIndexChanged,
            self._zone.editTextChanged,
        ):
            changed.connect(lambda _value: self._preview())
        shell.ticked.connect(self._preview)
        self._switch_to(self._kind)

    @property
    def timetable(self) -> Timetable:
        zone = ZoneInfo(self._zone_name())
        rule: Rule = Immediate()
        if self._kind is Cron:
            rule = Cron(" ".join(self._expression.text().split()))
        elif self._kind is Discrete:
            start, end = (
                schedule_input.start_in(self._start.text(), zone),
                schedule_input.end_in(self._end.text(), zone),
            )
            rule = Discrete(self._interval.value(), Unit(self._unit.currentData()), start, end)
        timetable = Timetable(rule, zone.key)
        timetable.check()
        return timetable

    @property
    def _any_zone(self) -> ZoneInfo:
        """A wrong zone is its own field's error."""
        with contextlib.suppress(InvalidInput):
            return ZoneInfo(self._zone_name())
        return ZoneInfo("UTC")

    def _zone_name(self) -> str:
        return schedule_input.zone_in(self._zone.currentText(), self._shell.zone)

    def _pattern_labels(self) -> str:
        return pattern_of(self._expression.text()).labelled

    def _switch_to(self, chosen: type[Rule]) -> None:
        self._kind = chosen
        for kind, (_title, names) in sorted(_KINDS.items(), key=lambda entry: entry[0] is chosen):
            for name in names:
                self.fields[name].set_shown(kind is chosen)
        self._preview()

    def _preview(self) -> None:
        try:
            timetable = self.timetable
        except InvalidInput as error:
            self.fields["expression"].hint("")
            self._words.setText("\u2013")
            self._times.setText("" if error.field == "expression" else error.failure.cause)
            return
        if isinstance(timetable.rule, Cron):
            self.fields["expression"].hint(self._pattern_labels())
        times = [
            with_weekday(time, timetable.tzinfo) for time in timetable.upcoming(self._shell.now, _PREVIEWED)
        ]
        self._words.setText(str(timetable.rule))
        self._times.setText(
            "\n".join(times) or ("" if self._kind is Immediate else "All its times have passed.")
        )
