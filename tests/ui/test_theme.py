from datetime import UTC, datetime

import pytest
from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QColor, QIcon, QImage, QPainter, QPalette
from PySide6.QtWidgets import QLineEdit, QPushButton, QVBoxLayout, QWidget

from dsdesk.model.run import Run, RunStatus, State
from dsdesk.ui import marks, theme
from dsdesk.ui.resources import resource_path


@pytest.fixture(autouse=True)
def light_before_and_after(qapp):
    theme.apply(qapp, "light")
    yield
    theme.apply(qapp, "light")


@pytest.fixture(params=["light", "dark"])
def shades(request, qapp):
    theme.apply(qapp, request.param)
    return theme.colours()


def contrast(one, other):
    def luminance(colour):
        linear = [
            c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(colour).getRgbF()
        ]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    darker, lighter = sorted((luminance(one), luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def colours_in(image):
    return {image.pixelColor(x, y).name() for x in range(image.width()) for y in range(image.height())}


def make_run(status, **changes):
    names = dict.fromkeys(("kind", "name", "space", "connection_id", "connection", "submitted_by"), "x")
    return Run(
        id=1, production=False, params={}, status=status, submitted_at=datetime.now(UTC), **names, **changes
    )


def test_pills_meet_wcag_aa(shades):
    for tone in theme.Tone:
        assert contrast(*theme.tone_colours(tone)) >= 4.5, tone


def test_text_meets_wcag_aa_on_every_background(shades):
    for text in (shades.text, shades.muted, shades.accent, shades.danger, shades.warning, shades.success):
        for background in (shades.window, shades.sidebar, shades.surface, shades.selection, shades.hover):
            assert contrast(text, background) >= 4.5, (text, background)
    for text in (shades.text, shades.danger, shades.warning):
        assert contrast(text, shades.match) >= 4.5
    assert contrast(shades.accent_text, shades.accent) >= 4.5


def test_bars_and_check_boxes_stand_out(shades):
    for colour in (shades.outline, *map(theme.bar_colour, State)):
        assert contrast(colour, shades.window) >= 3


def test_system_mode_follows_the_desktop_and_a_chosen_mode_does_not(qapp):
    theme.apply(qapp, "system")
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert qapp.palette().color(QPalette.ColorRole.Window).name() == theme.DARK.window

    theme.apply(qapp, "light")
    qapp.styleHints().colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert theme.colours() is theme.LIGHT


def test_a_nested_widget_hears_of_a_new_theme(qapp, qtbot):
    heard = []

    class Listener(QWidget):
        def changeEvent(self, event):
            if event.type() is QEvent.Type.PaletteChange:
                heard.append(theme.colours())

    window = QWidget()
    qtbot.addWidget(window)
    QVBoxLayout(window).addWidget(Listener())
    window.show()
    theme.apply(qapp, "dark")
    qtbot.waitUntil(lambda: theme.DARK in heard)
    assert window.grab().toImage().pixelColor(1, 1).name() == theme.DARK.window


def test_an_icon_changes_colour_with_the_theme(qapp):
    icon = theme.icon("fa6s.stop", "danger")
    assert theme.LIGHT.danger in colours_in(icon.pixmap(24).toImage())
    theme.apply(qapp, "dark")
    assert theme.DARK.danger in colours_in(icon.pixmap(24).toImage())
    assert theme.DARK.disabled in colours_in(icon.pixmap(24, QIcon.Mode.Disabled).toImage())


@pytest.mark.parametrize("role", ["", "primary", "danger", "chip", "link", "card", "nav"])
def test_a_button_shows_the_keyboard_focus(qtbot, role):
    window, field, button = QWidget(), QLineEdit(), QPushButton("Go")
    qtbot.addWidget(window)
    button.setProperty("role", role)
    layout = QVBoxLayout(window)
    layout.addWidget(field)
    layout.addWidget(button)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    before = button.grab().toImage()
    qtbot.keyClick(field, Qt.Key.Key_Tab)
    assert button.hasFocus()
    assert button.grab().toImage() != before


def test_an_invalid_field_has_a_red_border(qtbot, shades):
    field = QLineEdit()
    qtbot.addWidget(field)
    field.setProperty("invalid", True)
    assert shades.danger in colours_in(field.grab().toImage())


def test_every_image_in_the_stylesheet_loads(qapp, shades):
    paths = [part.split('"')[0] for part in qapp.styleSheet().split('url("')[1:]]
    for path in (*paths, str(resource_path("icons/dsdesk.svg"))):
        assert not QImage(path).isNull(), path


def test_each_status_has_its_own_glyph_and_word():
    runs = [*map(make_run, RunStatus), make_run(RunStatus.RUNNING, needs_reply=True)]
    for looks in (list(map(theme.look_of_run, runs)), list(map(theme.look_of_state, State))):
        assert len({look.glyph for look in looks}) == len({look.word for look in looks}) == len(looks)
        assert not any(theme.icon(look.glyph).pixmap(12).isNull() for look in looks)
    assert theme.look_of_run(runs[-1]).word == "Needs reply"
    assert theme.look_of_state(State.UNKNOWN, "ODD\nSTATE").word == "ODD STATE"


def test_marks_take_the_room_they_ask_for_and_no_more_than_they_get(qapp):
    look, font, cell = theme.look_of_state(State.FAILED), qapp.font(), QRect(10, 0, 190, 32)
    image = QImage(200, 32, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        pill = marks.paint_pill(painter, cell, look, font)
        mark = marks.paint_production_mark(painter, 120, cell, font)
        squeezed = marks.paint_pill(painter, QRect(0, 0, 40, 32), look, font)
    assert (pill.left(), pill.width()) == (10, marks.pill_width(look, font))
    assert (mark.left(), mark.width()) == (120, marks.production_mark_width(font))
    assert abs(pill.center().y() - cell.center().y()) <= 1
    assert squeezed.width() == 40
    assert theme.LIGHT.danger_soft in colours_in(image.copy(pill))
    assert theme.LIGHT.danger in colours_in(image.copy(mark))
