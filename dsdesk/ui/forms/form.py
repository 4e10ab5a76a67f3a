"""Labelled fields with their help, and their errors beside them."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QCompleter,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSpinBox,
    QStackedWidget,
    QTabWidget,
    QWidget,
)

from dsdesk.model.errors import InvalidInput
from dsdesk.ui.theme import GAP
from dsdesk.ui.widgets import Part, column, holder, label, restyle, row


class Field:
    def __init__(
        self, title: str, editor: QWidget, help_text: str, check: Callable[[], object], *beside: Part
    ) -> None:
        self.editor = editor
        self.title = label(title)
        self.title.setMinimumHeight(30)
        self.title.setContentsMargins(0, 0, GAP, 0)
        self.title.setBuddy(editor)
        self.note = label(wrap=True)
        line = row(editor, *beside)
        line.setStretch(0, 1)
        if isinstance(editor, QAbstractSpinBox):
            line.addStretch(1)
        self.body = holder(column(line, self.note, spacing=3))
        self.error = ""
        self._help = help_text
        self._hint = ""
        self._check = check
        self._is_touched = False
        editor.setAccessibleName(title or editor.accessibleName())
        editor.setAccessibleDescription(help_text)
        self._show()

    def validate(self, *_: object) -> bool:
        self._is_touched = True
        try:
            if not self.body.isHidden():
                self._check()
        except InvalidInput as error:
            self.refuse(str(error))
        else:
            self.refuse("")
        return not self.error

    def revalidate(self) -> None:
        """After a change elsewhere, without scolding a field that has not been reached yet."""
        if self._is_touched:
            self.validate()

    def refuse(self, error: str) -> None:
        self.error = error
        self._show()

    def hint(self, text: str) -> None:
        """Shown in place of the help."""
        self._hint = text
        self._show()

    def set_shown(self, shown: bool) -> None:
        self.title.setVisible(shown)
        self.body.setVisible(shown)

    def _show(self) -> None:
        text = self.error or self._hint or self._help
        self.note.setText(text)
        self.note.setHidden(not text)
        restyle(self.note, "role", "error" if self.error else "muted")
        restyle(
            self.editor,
            "invalid",
            bool(self.error) and isinstance(self.editor, QLineEdit | QComboBox | QPlainTextEdit),
        )


class Form(QWidget):
    def __init__(self, label_width: int = 150, *, stacked: bool = False) -> None:
        """If `stacked`, each label stands above its editor."""
        super().__init__()
        self._stacked = stacked
        self.fields: dict[str, Field] = {}
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(3 if stacked else GAP)
        self._grid.setColumnMinimumWidth(0, 0 if stacked else label_width)
        self._grid.setColumnStretch(0 if stacked else 1, 1)
        self.setLayout(column(self._grid, None, spacing=0))

    def add(
        self,
        name: str,
        title: str,
        editor: QWidget,
        help_text: str = "",
        check: Callable[[], object] = lambda: None,
        *beside: Part,
    ) -> Field:
        field = self.fields[name] = Field(title, editor, help_text, check, *beside)
        place = self._grid.rowCount()
        self._grid.addWidget(field.title, place, 0, Qt.AlignmentFlag.AlignTop)
        if self._stacked:
            field.title.setMinimumHeight(0)
            field.title.setWordWrap(True)
            field.body.setContentsMargins(0, 0, 0, GAP)
            self._grid.addWidget(field.body, place + 1, 0)
        else:
            self._grid.addWidget(field.body, place, 1)
        if isinstance(editor, QComboBox | QAbstractSpinBox):
            editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            editor.installEventFilter(self)
        if isinstance(editor, QLineEdit):
            editor.textEdited.connect(field.validate)
        return field

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the form. It must not turn QA into production on the way."""
        if event.type() is QEvent.Type.Wheel:
            event.ignore()
            return True
        return False

    def validate(self) -> bool:
        bad = [field for field in self.fields.values() if not field.validate()]
        if bad:
            reveal(bad[0].editor)
        return not bad

    def refuse(self, error: BaseException) -> bool:
        """Show an error beside its field, if it names one of ours."""
        field = self.fields.get(error.field) if isinstance(error, InvalidInput) else None
        if field is None or field.body.isHidden():
            return False
        field.refuse(str(error))
        reveal(field.editor)
        return True


def reveal(editor: QWidget) -> None:
    """Focus it, on whichever tab and however far down it is."""
    child = editor
    while not child.isWindow() and (parent := child.parentWidget()):
        if isinstance(parent, QScrollArea):
            parent.ensureWidgetVisible(editor)
        elif isinstance(parent, QStackedWidget) and isinstance(tabs := parent.parentWidget(), QTabWidget):
            tabs.setCurrentWidget(child)
        child = parent
    editor.setFocus()


def line(text: str = "", placeholder: str = "", *, secret: bool = False) -> QLineEdit:
    made = QLineEdit(text, placeholderText=placeholder)
    made.setCursorPosition(0)
    if secret:
        made.setEchoMode(QLineEdit.EchoMode.Password)
    return made


def choices(options: dict[str, str], current: str = "") -> QComboBox:
    made = QComboBox()
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(10)
    for key, text in options.items():
        made.addItem(text, key)
    made.setCurrentIndex(max(0, made.findData(current)))
    return made


def searchable(box: QComboBox) -> QComboBox:
    """Typing narrows the list, and anything may be typed."""
    box.setEditable(True)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setMaxVisibleItems(14)
    if completer := box.completer():
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        if popup := completer.popup():
            popup.setProperty("role", "suggestions")
    return box


def number(value: int, limits: range, suffix: str = "", when_lowest: str = "") -> QSpinBox:
    made = QSpinBox(minimum=limits[0], maximum=limits[-1], suffix=suffix)
    made.setSpecialValueText(when_lowest)
    made.setValue(value)
    made.setFixedWidth(160)
    return made


def tick(text: str, ticked: bool) -> QCheckBox:
    made = QCheckBox(text)
    made.setChecked(ticked)
    return made
