"""The window's colours, spacing and icons, and how each status looks."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import Enum, auto
from functools import cache
from string import Template

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication, QToolButton

from dsdesk.model.run import Run, RunStatus, State
from dsdesk.model.wording import one_line, status_word
from dsdesk.ui.glyphs import ColouredIcon
from dsdesk.ui.resources import resource_path

GAP = 8
MARGIN = 20
ROW_HEIGHT = 32

_FONT_FAMILY = "Inter"
_FONT_PIXELS = 13


@dataclass(frozen=True)
class Colours:
    scheme: str
    window: str
    sidebar: str
    surface: str
    text: str
    muted: str
    disabled: str
    border: str
    # The edge of a check box, which has no text to make it visible.
    outline: str
    grid: str
    accent: str
    accent_hover: str
    # Text on an accent or danger fill.
    accent_text: str
    selection: str
    hover: str
    match: str
    danger: str
    warning: str
    success: str
    neutral_soft: str
    accent_soft: str
    danger_soft: str
    warning_soft: str
    success_soft: str
    danger_bar: str
    warning_bar: str
    success_bar: str


LIGHT = Colours(
    scheme="light",
    window="#ffffff",
    sidebar="#f4f6f9",
    surface="#ffffff",
    text="#1b2330",
    muted="#5a6679",
    disabled="#98a2b2",
    border="#d2d8e1",
    outline="#808b9d",
    grid="#e9ecf1",
    accent="#1b5cd4",
    accent_hover="#154bb0",
    accent_text="#ffffff",
    selection="#e9f0fd",
    hover="#eef1f6",
    match="#ffe18a",
    danger="#b92525",
    warning="#855600",
    success="#17703c",
    neutral_soft="#e9ecf1",
    accent_soft="#dde8fc",
    danger_soft="#fde6e6",
    warning_soft="#fdf0d2",
    success_soft="#e0f4e6",
    danger_bar="#d84444",
    warning_bar="#c4850c",
    success_bar="#2c9c59",
)

DARK = Colours(
    scheme="dark",
    window="#171b22",
    sidebar="#11151b",
    surface="#1e242d",
    text="#e5e9f0",
    muted="#9da9bb",
    disabled="#636e7f",
    border="#39424f",
    outline="#7d899c",
    grid="#272e39",
    accent="#7aabff",
    accent_hover="#9cc1ff",
    accent_text="#0c1626",
    selection="#1e2c45",
    hover="#262d38",
    match="#4f3f0c",
    danger="#ff9090",
    warning="#f0c05e",
    success="#6dd498",
    neutral_soft="#2b333f",
    accent_soft="#22385e",
    danger_soft="#47232a",
    warning_soft="#3f3318",
    success_soft="#1a3a2a",
    danger_bar="#e5605f",
    warning_bar="#d6a033",
    success_bar="#3aaa69",
)


@dataclass
class _Choice:
    colours: Colours = LIGHT
    follows_system: bool = False


_choice = _Choice()


def colours() -> Colours:
    return _choice.colours


def apply(app: QApplication, mode: str) -> None:
    """Dress the application. The mode is "light", "dark" or "system", which follows the desktop live."""
    if not app.styleSheet():
        app.setStyle("Fusion")
        app.setFont(_base_font(app))
        app.setWindowIcon(QIcon(str(resource_path("icons/dsdesk.svg"))))
        app.styleHints().colorSchemeChanged.connect(lambda scheme: _follow_system(app, scheme))
    forced = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(mode)
    _choice.follows_system = False
    # Only this reaches the title bar, where the platform heeds it.
    app.styleHints().setColorScheme(forced or Qt.ColorScheme.Unknown)
    _choice.follows_system = forced is None
    _use_scheme(app, forced or app.styleHints().colorScheme())


def _follow_system(app: QApplication, scheme: Qt.ColorScheme) -> None:
    if _choice.follows_system:
        _use_scheme(app, scheme)


def _use_scheme(app: QApplication, scheme: Qt.ColorScheme) -> None:
    _choice.colours = DARK if scheme is Qt.ColorScheme.Dark else LIGHT
    template = Template(resource_path("theme.qss").read_text(encoding="utf-8"))
    sheet = template.substitute(asdict(colours()), icons=resource_path("icons").as_posix())
    if sheet != app.styleSheet():
        app.setPalette(_palette(colours()))
        app.setStyleSheet(sheet)


def _base_font(app: QApplication) -> QFont:
    font = QFont(_FONT_FAMILY) if QFontDatabase.hasFamily(_FONT_FAMILY) else app.font()
    # In points, because parts of Qt read pointSize() and get -1 from a font sized in pixels.
    font.setPointSizeF(_FONT_PIXELS * 72 / app.primaryScreen().logicalDotsPerInch())
    return font


def scaled_font(font: QFont, factor: float, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    scaled = QFont(font)
    if font.pixelSize() > 0:
        scaled.setPixelSize(round(font.pixelSize() * factor))
    else:
        scaled.setPointSizeF(font.pointSizeF() * factor)
    scaled.setWeight(weight)
    return scaled


def _palette(shades: Colours) -> QPalette:
    role = QPalette.ColorRole
    text_roles = (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText)
    palette = QPalette(QColor(shades.surface), QColor(shades.window))
    for colour, roles in (
        (shades.window, (role.Window, role.Base)),
        (shades.surface, (role.Button, role.ToolTipBase)),
        (shades.sidebar, (role.AlternateBase,)),
        (shades.text, text_roles),
        (shades.muted, (role.PlaceholderText,)),
        (shades.border, (role.Mid, role.Dark)),
        (shades.accent_soft, (role.Highlight,)),
        (shades.accent, (role.Accent, role.Link, role.LinkVisited)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(shades.disabled))
    return palette


class Tone(Enum):
    NEUTRAL = auto()
    INFO = auto()
    SUCCESS = auto()
    WARNING = auto()
    DANGER = auto()


def tone_colours(tone: Tone) -> tuple[str, str]:
    """A pill's text and background."""
    shades = colours()
    return {
        Tone.NEUTRAL: (shades.muted, shades.neutral_soft),
        Tone.INFO: (shades.accent, shades.accent_soft),
        Tone.SUCCESS: (shades.success, shades.success_soft),
        Tone.WARNING: (shades.warning, shades.warning_soft),
        Tone.DANGER: (shades.danger, shades.danger_soft),
    }[tone]


def bar_colour(state: State) -> str:
    shades = colours()
    return {
        Tone.NEUTRAL: shades.outline,
        Tone.INFO: shades.accent,
        Tone.SUCCESS: shades.success_bar,
        Tone.WARNING: shades.warning_bar,
        Tone.DANGER: shades.danger_bar,
    }[_STATE_LOOKS[state][0]]


@dataclass(frozen=True)
class Look:
    """A status is a colour, a glyph and a word, so that none has to carry it alone."""

    tone: Tone
    glyph: str
    word: str


_STATE_LOOKS = {
    State.WAITING: (Tone.NEUTRAL, "fa6s.clock"),
    State.RUNNING: (Tone.INFO, "fa6s.play"),
    State.PAUSED: (Tone.WARNING, "fa6s.pause"),
    State.COMPLETED: (Tone.SUCCESS, "fa6s.check"),
    State.FAILED: (Tone.DANGER, "fa6s.xmark"),
    State.CANCELLED: (Tone.NEUTRAL, "fa6s.stop"),
    State.SKIPPED: (Tone.NEUTRAL, "fa6s.forward-step"),
    State.UNKNOWN: (Tone.WARNING, "fa6s.question"),
}

_RUN_LOOKS = {
    RunStatus.QUEUED: _STATE_LOOKS[State.WAITING],
    RunStatus.STARTING: (Tone.INFO, "fa6s.hourglass-start"),
    RunStatus.RUNNING: _STATE_LOOKS[State.RUNNING],
    RunStatus.CANCELLING: (Tone.WARNING, "fa6s.hourglass-end"),
    RunStatus.COMPLETED: _STATE_LOOKS[State.COMPLETED],
    RunStatus.ERROR: _STATE_LOOKS[State.FAILED],
    RunStatus.KILLED: _STATE_LOOKS[State.CANCELLED],
}


def look_of_run(run: Run) -> Look:
    tone, glyph = (Tone.WARNING, "fa6s.exclamation") if run.needs_reply else _RUN_LOOKS[run.status]
    if run.overdue and run.status is RunStatus.RUNNING:
        tone = Tone.WARNING
    return Look(tone, glyph, status_word(run))


def look_of_state(state: State, word: str = "") -> Look:
    """A word that is given, such as a remote status, replaces our own."""
    return Look(*_STATE_LOOKS[state], one_line(word, 40) or state.capitalize())


def icon(name: str, role: str = "muted") -> QIcon:
    """A qtawesome icon in the colour that `role` names in Colours, whichever theme is on when it is drawn."""
    return QIcon(_ThemedIcon(name, role))


def tool_button(glyph: str, name: str, keys: str, action: Callable[[], None]) -> QToolButton:
    """A flat icon button whose tooltip names the keys that do the same."""
    button = QToolButton()
    button.setIcon(icon(glyph))
    button.setIconSize(QSize(18, 18))
    button.setText(name)
    button.setAccessibleName(name)
    button.setToolTip(f"{name} ({keys})")
    button.clicked.connect(lambda: action())
    return button


@cache
def coloured_icon(name: str, colour: str) -> ColouredIcon:
    return ColouredIcon(name, colour)


class _ThemedIcon(QIconEngine):
    def __init__(self, name: str, role: str) -> None:
        super().__init__()
        self._name = name
        self._role = role

    def clone(self) -> QIconEngine:
        return _ThemedIcon(self._name, self._role)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        colour = getattr(colours(), "disabled" if mode is QIcon.Mode.Disabled else self._role)
        coloured_icon(self._name, colour).paint(painter, rect)

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, QRect(QPoint(), size), mode, state)
        return pixmap
