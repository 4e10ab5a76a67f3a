import re

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from dsdesk.ui import theme
from dsdesk.ui.help import HelpWindow, show_help
from dsdesk.ui.manual import FIRST_PAGE, Manual, place_of
from tests.support import until


@pytest.fixture(scope="module")
def manual():
    return Manual()


def open_windows():
    return [
        each for each in QApplication.topLevelWidgets() if isinstance(each, HelpWindow) and each.isVisible()
    ]


async def opened(operator, page=""):
    show_help(operator.window.shell, page)
    await until(open_windows)
    return open_windows()[0]


def heading_in_view(window):
    return window.text.cursorForPosition(window.text.rect().topLeft()).block().text()


def test_every_link_and_anchor_leads_somewhere(manual):
    broken = []
    for name, page in manual.pages.items():
        for target in page.targets:
            path, (other, anchor) = target.partition("#")[0], place_of(target, name)
            if re.match("https?:", target):
                continue
            anchors = {each.anchor for each in manual.pages[other].sections} if other in manual.pages else ()
            if not (page.path.parent / path).exists() or (anchor and anchor not in anchors):
                broken.append((name, target))
    assert not broken, broken


def test_the_readme_lists_every_page(manual):
    listed = {place_of(target, FIRST_PAGE)[0] for target in manual.pages[FIRST_PAGE].targets}
    assert manual.pages.keys() - listed == {FIRST_PAGE}


async def test_help_opens_once_at_the_place_asked_for_and_goes_back(operator):
    window = await opened(operator, "jobs#control")
    assert (window.page, heading_in_view(window), window.isModal()) == ("jobs", "Control", False)
    show_help(operator.window.shell, "schedules")
    await until(lambda: window.page == "schedules")
    assert open_windows() == [window]
    assert window.contents.currentItem().text() == "Schedules"
    window.back.click()
    assert (window.page, heading_in_view(window)) == ("jobs", "Control")
    window.close()
    assert (await opened(operator, "no-such-page")).page == FIRST_PAGE


async def test_links_lead_to_pages_and_web_addresses_to_the_browser(operator, monkeypatch):
    browsed = []
    monkeypatch.setattr(QDesktopServices, "openUrl", browsed.append)
    window = await opened(operator)
    assert window.page == "getting-started"
    for address in ("docs/terminal.md#json", "#exit-codes", "https://example.com/", "file:///etc/hosts"):
        window.text.anchorClicked.emit(QUrl(address))
    assert (window.page, heading_in_view(window)) == ("terminal", "Exit codes")
    assert browsed == [QUrl("https://example.com/")]


async def test_a_search_lists_sections_and_marks_its_words(operator, qtbot):
    window = await opened(operator)
    qtbot.keyClicks(window.search, "EXPIRY warnings")
    qtbot.keyClick(window.search, Qt.Key.Key_Return)
    assert window.page == "connections"
    marked = {each.cursor.selectedText().lower() for each in window.text.extraSelections()}
    assert marked == {"expiry", "warnings"}
    window.search.setText("zzz (")
    assert (window.caption.text(), window.contents.count()) == ("Not found", 0)


async def test_an_open_page_follows_the_theme(operator, application):
    window = await opened(operator)
    for mode, shades in (("dark", theme.DARK), ("light", theme.LIGHT)):
        theme.apply(application, mode)
        assert shades.accent in window.text.toHtml()
