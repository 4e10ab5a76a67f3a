"""A dialog around forms: it scrolls when they outgrow the screen, and puts errors beside their fields."""

from PySide6.QtCore import QEvent, QObject, QSize
from PySide6.QtWidgets import QScrollArea, QTabWidget, QWidget

from dsdesk.ui.dialogs.base import Dialog, T
from dsdesk.ui.forms.form import Form
from dsdesk.ui.widgets import scrolled


class FormDialog(Dialog[T]):
    @property
    def forms(self) -> list[Form]:
        return [form for form in self.findChildren(Form) if form.isEnabled()]

    def is_valid(self) -> bool:
        # Backwards, so that the focus ends on the first bad field.
        return all([form.validate() for form in reversed(self.forms)])  # noqa: C419

    def show_error(self, error: BaseException) -> None:
        if not any(form.refuse(error) for form in self.forms):
            super().show_error(error)

    def growing(self, content: QWidget) -> QScrollArea:
        """Wrap the forms, so that the dialog grows with them."""
        content.installEventFilter(self)
        return scrolled(content, _AsTallAsItsContent())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.LayoutRequest and self.isVisible():
            for area in (*self.findChildren(_AsTallAsItsContent), *self.findChildren(QTabWidget)):
                area.updateGeometry()
            self.fit(only_grow=True)
        return False


class _AsTallAsItsContent(QScrollArea):
    def sizeHint(self) -> QSize:
        content, window = self.widget(), self.window()
        width = self.width() if self.isVisible() else window.minimumWidth() - 40
        if content is None:
            return QSize()
        return QSize(
            300,
            (content.heightForWidth(width) if content.hasHeightForWidth() else content.sizeHint().height())
            + 2,
        )
