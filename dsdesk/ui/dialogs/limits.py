"""The dialog that says what is expected of watched jobs: a deadline, and how long objects may stand still."""

from dsdesk.desk.jobs import DEFINITIONS
from dsdesk.model.deadline import DAY_NAMES, EVERY_DAY, Deadline, suggested, time_in
from dsdesk.model.typed import seconds_in, typed_seconds
from dsdesk.model.watch import Limits, Watch
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.form import Form, line, tick
from dsdesk.ui.forms.pairs import PairsEditor
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, holder, row


class LimitsDialog(FormDialog[bool]):
    def __init__(self, shell: Shell, watch: Watch) -> None:
        super().__init__(shell.window, f"What to expect of {watch.name}", 660)
        self._shell, self._watch = shell, watch
        limits, proposal = watch.limits, suggested(watch.starts, shell.zone)
        self.at = line("", "No deadline")
        self.days = [tick(name[:3], True) for name in DAY_NAMES]
        self.stale = line(typed_seconds(limits.stale_seconds), "Never")
        own = {name: typed_seconds(seconds) or "0" for name, seconds in limits.object_seconds.items()}
        self.objects = PairsEditor(own, "Such as 2d, or 0 for never", lambda _text: "")
        self.objects.add_button.setText("Add an object")
        self.form = Form(label_width=130)
        suggest = [button(f"Use {proposal}", lambda: self._show(proposal), "link")] if proposal else []
        about = f"Missed if no run has started in the 12 hours up to this time, in {shell.zone}."
        about += (
            " The link suggests one from its history."
            if proposal
            else " Its history shows no regular start to suggest."
        )
        self.form.add("deadline", "Starts by", self.at, about, self._deadline, *suggest)
        self.form.add("days", "On", holder(row(*self.days, None, spacing=4)))
        if DEFINITIONS[watch.kind].made_of == "objects":
            self.form.add(
                "stale",
                "Stale after",
                self.stale,
                "How long an object may go without a transfer.",
                self._stale_seconds,
            )
            self.form.add("objects", "Limits of their own", self.objects, "", self._object_seconds)
        self._show(limits.deadline)
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        self.arrange(self.growing(self.form), right=(button("Cancel", self.reject), save))
        self.at.setFocus()

    def _show(self, deadline: Deadline | None) -> None:
        self.at.setText(f"{deadline.at:%H:%M}" if deadline else "")
        self.form.fields["deadline"].revalidate()
        for day, box in enumerate(self.days):
            box.setChecked(day in (deadline.days if deadline else EVERY_DAY))

    def _deadline(self) -> Deadline | None:
        days = tuple(day for day, box in enumerate(self.days) if box.isChecked())
        return Deadline(time_in(self.at.text()), days) if self.at.text().strip() else None

    def _stale_seconds(self) -> float:
        return seconds_in(self.stale.text(), "The limit")

    def _object_seconds(self) -> dict[str, float]:
        return {
            name: seconds_in(text, f"The limit of {name}")
            for name, text in self.objects.pairs
            if name and text
        }

    async def _save(self) -> None:
        if self.is_valid():
            await self._shell.desk.watches.set_limits(
                self._watch, Limits(self._deadline(), self._stale_seconds(), self._object_seconds())
            )
            self.finish(True)
