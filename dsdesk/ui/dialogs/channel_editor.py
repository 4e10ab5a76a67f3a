"""The dialog that adds or changes a notification channel."""

from msgspec import structs

from dsdesk.model.alert import ALERT_LABELS, Channel
from dsdesk.model.connection import SecretHome
from dsdesk.ui.dialogs.form_dialog import FormDialog
from dsdesk.ui.forms.form import Form, choices, line, tick
from dsdesk.ui.shell import Shell
from dsdesk.ui.widgets import button, column, holder

_HOMES = {
    SecretHome.KEYRING.value: "The system keyring",
    SecretHome.ENVIRONMENT.value: "An environment variable",
}
_ADDRESS_HELP = (
    "A Teams, Slack or other webhook URL, or mailtos://user:password@example.com?to=team@example.com."
)


class ChannelEditor(FormDialog[Channel]):
    def __init__(self, shell: Shell, draft: Channel) -> None:
        super().__init__(shell.window, f"Edit {draft.name}" if draft.id else "Add a channel", 620)
        self._shell, self._draft = shell, draft
        self.name, self.variable = line(draft.name), line(draft.secret_env, "TEAMS_WEBHOOK")
        self.address = line("", "Unchanged" if draft.id else "", secret=True)
        self.home = choices(_HOMES, draft.secret_home.value)
        self.kinds = {kind: tick(text, kind in draft.kinds) for kind, text in ALERT_LABELS.items()}
        self.unencrypted = tick("Allow delivery without verified encryption", draft.allow_unencrypted)
        self.form = Form(label_width=140)
        self.form.add("name", "Name", self.name)
        self.form.add("home", "Keep the address in", self.home)
        self.form.add("address", "Address", self.address, _ADDRESS_HELP)
        self.form.add("secret_env", "Variable", self.variable, _ADDRESS_HELP)
        self.form.add("kinds", "Send when", holder(column(*self.kinds.values(), spacing=2)))
        self.form.add("unencrypted", "", self.unencrypted)
        self.home.currentIndexChanged.connect(self._update)
        self._update()
        save = button("Save", lambda: self.work(self._save()), "primary")
        save.setDefault(True)
        self.arrange(self.growing(self.form), right=(button("Cancel", self.reject), save))
        self.name.setFocus()

    def _update(self) -> None:
        in_variable = self.home.currentData() == SecretHome.ENVIRONMENT
        self.form.fields["address"].set_shown(not in_variable)
        self.form.fields["secret_env"].set_shown(in_variable)

    async def _save(self) -> None:
        draft = structs.replace(
            self._draft,
            name=self.name.text(),
            kinds=tuple(kind for kind, box in self.kinds.items() if box.isChecked()),
            secret_home=SecretHome(self.home.currentData()),
            secret_env=self.variable.text(),
            allow_unencrypted=self.unencrypted.isChecked(),
        )
        if self.is_valid():
            self.finish(await self._shell.desk.channels.save(draft, self.address.text()))
