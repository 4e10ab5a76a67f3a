"""A run's tasks as bars in time, and what the mouse and the keyboard do to them."""

from collections.abc import Callable, Sequence
from datetime import datetime, tzinfo

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHelpEvent, QImage, QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QHBoxLayout, QScrollBar, QToolTip, QWidget

from dsdesk.model.run import Task
from dsdesk.model.timings import Explanation
from dsdesk.ui.charts.captions import spoken, tooltip
from dsdesk.ui.charts.legend import LEGEND_HEIGHT, Legend
from dsdesk.ui.charts.outline import Outline
from dsdesk.ui.charts.picture import picture
from dsdesk.ui.charts.plot import AXIS_HEIGHT, TimePlot
from dsdesk.ui.charts.rows import HEADROOM
from dsdesk.ui.theme import GAP, ROW_HEIGHT, tool_button

_ZOOM_STEP = 1.5
_PAN_STEP = 80
_WHEEL_NOTCH = 120


class Timeline(QWidget):
    task_activated = Signal(str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.outline = Outline()
        self.plot = TimePlot(self.outline, self)
        self.scroll_bar = QScrollBar(Qt.Orientation.Vertical, self)
        self.legend = Legend(self)
        self._legend_height = 0
        self._run_id: int | None = None
        self._dragged_from: QPointF | None = None
        self._is_panning = False
        self.setAccessibleName("Timeline of tasks")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(360, HEADROOM + ROW_HEIGHT + AXIS_HEIGHT + LEGEND_HEIGHT)

        # The plot only draws. Input arrives here, in the same coordinates.
        self.plot.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.plot.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_bar.setAccessibleName("Scroll the tasks")
        self.scroll_bar.setSingleStep(ROW_HEIGHT)
        self.scroll_bar.valueChanged.connect(self._scroll_to)

        self._tools = QWidget(self)
        self._fit_button = tool_button("mdi6.arrow-expand-horizontal", "Fit", "0", self._fit)
        self._fit_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        tools = QHBoxLayout(self._tools)
        tools.setContentsMargins(GAP + GAP // 2, 0, 0, 0)
        tools.setSpacing(0)
        tools.addWidget(tool_button("mdi6.minus", "Zoom out", "-", lambda: self._zoom(1 / _ZOOM_STEP)))
        tools.addWidget(tool_button("mdi6.plus", "Zoom in", "+", lambda: self._zoom(_ZOOM_STEP)))
        tools.addWidget(self._fit_button)
        self._arrange()

    def show_tasks(
        self,
        tasks: Sequence[Task],
        *,
        run_id: int,
        live: bool,
        zone: tzinfo,
        as_of: datetime | None = None,
        told: Explanation | None = None,
    ) -> None:
        """A new `run_id` resets the view. The same one keeps zoom, scroll, selection and collapsed groups."""
        top_row, into_row = divmod(self.scroll_bar.value(), ROW_HEIGHT)
        top_key = self.outline.rows[top_row].key if 0 < top_row < len(self.outline.rows) else None
        if run_id != self._run_id:
            self._run_id = run_id
            self.outline.reset()
            self.plot.is_fitted = True
            top_row, into_row, top_key = 0, 0, None
        self.outline.update(tasks, live=live, zone=zone, as_of=as_of, told=told)
        self.legend.describe(self.outline.told)
        self._legend_height = LEGEND_HEIGHT if told else 0
        self.plot.rows.measure()
        self._arrange()
        # Rows that appear above, such as a second attempt, must not push away what is being read.
        self.scroll_bar.setValue((self.outline.row_of(top_key) or top_row) * ROW_HEIGHT + into_row)
        self._describe_selection()

    def set_now(self, now: datetime) -> None:
        self.outline.now = now
        if self.outline.live:
            self.plot.redraw()

    def image(self) -> QImage:
        return picture(self.outline)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            task = self.plot.rows.task_at(QPointF(event.pos()))
            text = (
                tooltip(task, self.outline.running_until, self.outline.zone, self.outline.told)
                if task
                else ""
            )
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.plot.restyle()
        super().changeEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def focusInEvent(self, event: QFocusEvent) -> None:
        by_keyboard = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        if by_keyboard and self.outline.selected is None:
            self._step_selection(0)
        self._show_focus(True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._show_focus(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = QPointF(event.angleDelta()) / _WHEEL_NOTCH
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom(_ZOOM_STEP ** turn.y(), event.position().x())
        elif abs(turn.x()) > abs(turn.y()) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._pan(-(turn.x() or turn.y()) * _PAN_STEP)
        else:
            self._scroll_by(-turn.y() * QApplication.wheelScrollLines() * ROW_HEIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is not Qt.MouseButton.LeftButton:
            return
        self._dragged_from = event.position()
        if task := self.plot.rows.task_at(event.position()):
            self._select(task)
            if self.plot.rows.is_on_triangle(task, event.position()):
                self._toggle(task)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        task = self.plot.rows.task_at(event.position())
        if task is None or self.plot.rows.is_on_triangle(task, event.position()):
            self.mousePressEvent(event)
        elif event.button() is Qt.MouseButton.LeftButton:
            self._activate(task)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_from is None:
            return
        pull = self._dragged_from - event.position()
        # An unsteady click, or a drag straight up or down, should not stop the view following a live run.
        self._is_panning |= abs(pull.x()) >= QApplication.startDragDistance()
        self._scroll_by(pull.y())
        self._dragged_from.setY(event.position().y())
        if self._is_panning:
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            self._pan(pull.x())
            self._dragged_from.setX(event.position().x())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_from, self._is_panning = None, False
        self.unsetCursor()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, everything = self.scroll_bar.pageStep() // ROW_HEIGHT, len(self.outline.rows)
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        actions: dict[int, Callable[[], None]] = {
            Qt.Key.Key_Up: lambda: self._step_selection(-1),
            Qt.Key.Key_Down: lambda: self._step_selection(1),
            Qt.Key.Key_PageUp: lambda: self._step_selection(-page),
            Qt.Key.Key_PageDown: lambda: self._step_selection(page),
            Qt.Key.Key_Home: lambda: self._step_selection(-everything),
            Qt.Key.Key_End: lambda: self._step_selection(everything),
            Qt.Key.Key_Left: lambda: self._pan(-_PAN_STEP) if shifted else self._collapse_or_ascend(),
            Qt.Key.Key_Right: lambda: self._pan(_PAN_STEP) if shifted else self._expand_or_descend(),
            Qt.Key.Key_Return: self._activate_selection,
            Qt.Key.Key_Enter: self._activate_selection,
            Qt.Key.Key_Plus: lambda: self._zoom(_ZOOM_STEP),
            Qt.Key.Key_Equal: lambda: self._zoom(_ZOOM_STEP),
            Qt.Key.Key_Minus: lambda: self._zoom(1 / _ZOOM_STEP),
            Qt.Key.Key_0: self._fit,
        }
        actions.get(event.key(), event.ignore)()

    def _arrange(self) -> None:
        height = self.height() - self._legend_height
        bar_width, rows_height = self.scroll_bar.sizeHint().width(), height - AXIS_HEIGHT - HEADROOM
        self.scroll_bar.setGeometry(self.width() - bar_width, HEADROOM, bar_width, rows_height)
        self.scroll_bar.setRange(0, max(0, len(self.outline.rows) * ROW_HEIGHT - rows_height))
        self.scroll_bar.setPageStep(rows_height)
        self.scroll_bar.setVisible(self.scroll_bar.maximum() > 0)
        self._tools.setGeometry(0, height - AXIS_HEIGHT, self._tools.sizeHint().width(), AXIS_HEIGHT)
        self._tools.setVisible(self.outline.span is not None)
        self._fit_button.setEnabled(not self.plot.is_fitted)
        self.plot.resize(self.width() - bar_width, height)
        self.plot.redraw()
        self.legend.indent = self.plot.rows.bar_area.left() + GAP
        self.legend.setGeometry(0, height, self.width(), self._legend_height)

    def _zoom(self, factor: float, x: float | None = None) -> None:
        self.plot.zoom(factor, x)
        self._fit_button.setEnabled(not self.plot.is_fitted)

    def _pan(self, pixels: float) -> None:
        self.plot.pan(pixels)
        self._fit_button.setEnabled(not self.plot.is_fitted)

    def _fit(self) -> None:
        self.plot.is_fitted = True
        # The button is about to be disabled, which would send the focus elsewhere.
        self.setFocus()
        self._arrange()

    def _scroll_by(self, pixels: float) -> None:
        self.scroll_bar.setValue(self.scroll_bar.value() + round(pixels))

    def _scroll_to(self, pixels: int) -> None:
        self.plot.rows.scrolled = pixels
        self.plot.rows.update()

    def _show_focus(self, has_focus: bool) -> None:
        self.plot.rows.has_focus = has_focus
        self.plot.rows.update()

    def _select(self, task: Task) -> None:
        self.outline.selected_key = task.key
        self._describe_selection()
        self.plot.rows.update()

    def _describe_selection(self) -> None:
        task = self.outline.selected
        text = spoken(task, self.outline.running_until, self.outline.zone, self.outline.told) if task else ""
        self.setAccessibleDescription(text)

    def _step_selection(self, rows: int) -> None:
        row = self.outline.row_of(self.outline.selected_key)
        if row is None:
            # The first step lands on the row at the top of the view.
            row = -(-self.scroll_bar.value() // ROW_HEIGHT) - (rows if abs(rows) == 1 else 0)
        if self.outline.rows:
            self._reveal(min(max(row + rows, 0), len(self.outline.rows) - 1))

    def _reveal(self, row: int) -> None:
        self._select(self.outline.rows[row])
        top = row * ROW_HEIGHT
        self.scroll_bar.setValue(
            min(top, max(self.scroll_bar.value(), top + ROW_HEIGHT - self.scroll_bar.pageStep()))
        )

    def _toggle(self, group: Task) -> None:
        self.outline.toggle(group)
        self._arrange()

    def _collapse_or_ascend(self) -> None:
        if task := self.outline.selected:
            if task.is_group and task.key not in self.outline.collapsed:
                self._toggle(task)
            elif (row := self.outline.row_of(task.parent)) is not None:
                self._reveal(row)

    def _expand_or_descend(self) -> None:
        if (task := self.outline.selected) and task.is_group:
            if task.key in self.outline.collapsed:
                self._toggle(task)
            else:
                self._step_selection(1)

    def _activate_selection(self) -> None:
        if task := self.outline.selected:
            self._activate(task)

    def _activate(self, task: Task) -> None:
        if task.key not in self.outline.told.expected:
            self.task_activated.emit(task.key)
