"""The manual in a window of its own. It needs no network."""

import asyncio
import re
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QUrl, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QColor,
    QDesktopServices,
    QFontDatabase,
    QImage,
    QKeySequence,
    QShortcut,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QListWidget,
    QListWidgetItem,
    QSplitter,
    QTextBrowser,
    QTextEdit,
    QWidget,
)

from dsdesk.model.wording import counted
from dsdesk.ui.manual import FIRST_PAGE, Manual, place_of
from dsdesk.ui.shell import Shell
from dsdesk.ui.theme import GAP, MARGIN, colours, tool_button
from dsdesk.ui.widgets import column, holder, label, row, search_box

_PICTURE_WIDTH = 680
_PLACE = Qt.ItemDataRole.UserRole
_MOST_MARKS = 500


def show_help(shell: Shell, page: str = "") -> None:
    """Open the manual, or bring it forward. A page is named like "schedules" or "jobs#keys"."""
    shell.do(_show(shell, page))


async def _show(shell: Shell, page: str) -> None:
    manual = None if _window_of(shell) else await asyncio.to_thread(Manual)
    if window := _window_of(shell):
        window.present(page)
    elif manual:
        window = HelpWindow(shell, manual)
        closed = asyncio.Event()
        window.closed.connect(closed.set)
        try:
            window.present(page or "getting-started")
            await closed.wait()
        finally:
            window.hide()
            window.deleteLater()


def _window_of(shell: Shell) -> "HelpWindow | None":
    windows = (each for each in QApplication.topLevelWidgets() if isinstance(each, HelpWindow))
    return next((each for each in windows if each.shell is shell and each.isVisible()), None)


class HelpWindow(QWidget):
    """It has no parent, so that it can be read while a dialog is being filled in."""

    closed = Signal()

    def __init__(self, shell: Shell, manual: Manual) -> None:
        super().__init__()
        self.shell = shell
        self.manual = manual
        self.page = ""
        self._colours = colours()
        # The pages left behind, each with how far it was scrolled.
        self._trail: list[tuple[str, int]] = []
        self.setWindowTitle("dsdesk manual")
        self.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        self.back = tool_button("mdi6.arrow-left", "Back", "Alt+Left", self._go_back)
        self.search = search_box("Search the manual", 400)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._open_first)
        self.caption = label("", "muted")
        self.contents = QListWidget()
        self.contents.setWordWrap(True)
        self.contents.setProperty("role", "plain")
        self.contents.setAccessibleName("Contents")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.currentItemChanged.connect(lambda item: self.open(item.data(_PLACE)) if item else None)
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("Page")
        self.text.setFrameShape(QFrame.Shape.NoFrame)
        self.text.setStyleSheet("QTextBrowser { border: none; border-radius: 0; padding: 0; }")
        self.text.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.text.document().setDocumentMargin(MARGIN)
        self.text.anchorClicked.connect(self._follow)
        splitter = QSplitter(childrenCollapsible=False)
        side = column(row(self.back, self.search), self.caption, self.contents, margins=(GAP, 12, GAP, GAP))
        splitter.addWidget(holder(side))
        splitter.addWidget(self.text)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([260, 820])
        self.setLayout(column(splitter))
        for keys, action in (
            (QKeySequence.StandardKey.Find, self._begin_search),
            (QKeySequence.StandardKey.Back, self._go_back),
            (QKeySequence.StandardKey.Close, self.close),
            (QKeySequence.StandardKey.Cancel, self._escape),
        ):
            QShortcut(QKeySequence(keys), self, action)
        self.resize(self.screen().availableSize().shrunkBy(side.contentsMargins() * 3))
        self.resize(min(self.width(), 1080), min(self.height(), 800))
        self._list()

    def present(self, target: str) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()
        if target:
            self.search.clear()
            self.open(target)
            self.text.setFocus()

    def open(self, target: str) -> None:
        page, anchor = place_of(target, self.page)
        if self.page:
            self._trail.append((self.page, self.text.verticalScrollBar().value()))
        self._render(page if page in self.manual.pages else FIRST_PAGE)
        if anchor:
            self.text.scrollToAnchor(anchor)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() is QEvent.Type.StyleChange and self.page and self._colours is not colours():
            self._render(self.page, self.text.verticalScrollBar().value())

    def _render(self, name: str, scrolled: int = 0) -> None:
        self.page = name
        self._colours = colours()
        page = self.manual.pages[name]
        document = self.text.document()
        document.setDefaultStyleSheet(_style())
        for target in page.targets:
            if target.endswith(".png"):
                picture = self._fitted(page.path.parent / target)
                document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(target), picture)
        self.text.setHtml(page.html)
        if scrolled:
            # A long page is laid out bit by bit, and cannot be scrolled beyond that.
            document.documentLayout().blockBoundingRect(document.lastBlock())
            self.text.verticalScrollBar().setValue(scrolled)
        self.back.setEnabled(bool(self._trail))
        self._mark_words()
        self._mark_page()

    def _fitted(self, path: Path) -> QImage:
        ratio = self.devicePixelRatio()
        smoothly = Qt.TransformationMode.SmoothTransformation
        picture = QImage(path).scaledToWidth(round(_PICTURE_WIDTH * ratio), smoothly)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _list(self) -> None:
        pages = self.manual.pages
        if query := self.search.text().strip():
            entries = {
                f"{each.page}#{each.anchor}": ": ".join(dict.fromkeys((pages[each.page].title, each.heading)))
                for each in self.manual.search(query)
            }
            self.caption.setText(f"Found in {counted(len(entries), 'section')}" if entries else "Not found")
        else:
            entries = {name: page.title for name, page in pages.items()}
            self.caption.setText("Contents")
        self.contents.blockSignals(True)
        self.contents.clear()
        for target, title in entries.items():
            QListWidgetItem(title, self.contents).setData(_PLACE, target)
        self.contents.blockSignals(False)
        self._mark_words()
        self._mark_page()

    def _mark_page(self) -> None:
        if self.page and not self.search.text().strip():
            self.contents.blockSignals(True)
            self.contents.setCurrentRow(list(self.manual.pages).index(self.page))
            self.contents.blockSignals(False)

    def _mark_words(self) -> None:
        marks = []
        words = "|".join(map(re.escape, self.search.text().split()))
        matches = list(re.finditer(words, self.text.toPlainText(), re.IGNORECASE)) if words else []
        for match in matches[:_MOST_MARKS]:
            mark = QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.text.document())
            mark.cursor.setPosition(match.start())
            mark.cursor.setPosition(match.end(), QTextCursor.MoveMode.KeepAnchor)
            mark.format.setBackground(QColor(colours().match))
            marks.append(mark)
        self.text.setExtraSelections(marks)

    def _follow(self, url: QUrl) -> None:
        if url.isRelative():
            self.search.clear()
            self.open(url.toString())
        elif url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)

    def _go_back(self) -> None:
        if self._trail:
            self._render(*self._trail.pop())

    def _begin_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _open_first(self) -> None:
        self.contents.setCurrentRow(0)
        self.contents.setFocus()

    def _escape(self) -> None:
        if self.search.text():
            self.search.clear()
        else:
            self.close()


def _style() -> str:
    shades = colours()
    fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
    return f"""
        a {{ color: {shades.accent}; }}
        h1 {{ font-size: x-large; font-weight: 600; margin-top: 0; }}
        h2 {{ font-size: large; font-weight: 600; margin-top: 24px; }}
        h3 {{ font-size: medium; font-weight: 600; margin-top: 20px; }}
        code, pre {{ font-family: '{fixed}'; font-size: 12px; }}
        pre {{ background-color: {shades.neutral_soft}; white-space: pre-wrap; }}
        li {{ margin-bottom: 4px; }}
        table {{ border-collapse: collapse; margin-top: 6px; margin-bottom: 6px; }}
        th, td {{ padding: 5px 8px; border-bottom: 1px solid {shades.border}; }}
        th {{ color: {shades.muted}; font-weight: 600; text-align: left; }}
    """
