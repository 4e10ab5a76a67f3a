"""The manual that ships with dsdesk: its pages as HTML, their anchors and links, and a search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from dsdesk.ui.resources import resource_path

FIRST_PAGE = "README"

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


@dataclass(frozen=True)
class Section:
    page: str
    anchor: str
    heading: str
    text: str


@dataclass(frozen=True)
class Page:
    path: Path
    html: str
    sections: list[Section]
    # Where its links and pictures lead, as written.
    targets: list[str]

    @property
    def title(self) -> str:
        return self.sections[0].heading


class Manual:
    """Pages go by their file's name without its ending, in the order of the first page's table."""

    def __init__(self) -> None:
        packaged = resource_path("manual")
        root = packaged if packaged.is_dir() else packaged.parent.parent
        first = _read(root / f"{FIRST_PAGE}.md")
        listed = [Path(urlsplit(target).path).stem for target in first.targets]
        # Text above the table links to some pages too, so the last mention counts.
        places = {name: place for place, name in enumerate(listed)}
        paths = [*sorted((root / "docs").glob("*.md")), root / "CHANGELOG.md"]
        paths.sort(key=lambda path: places.get(path.stem, len(listed)))
        self.pages = {FIRST_PAGE: first} | {path.stem: _read(path) for path in paths}

    def search(self, query: str) -> list[Section]:
        """The sections that hold every word, those with the words in their heading first."""
        words = query.casefold().split()
        found = [
            section
            for page in self.pages.values()
            for section in page.sections
            if all(word in f"{page.title} {section.heading} {section.text}".casefold() for word in words)
        ]
        return sorted(found, key=lambda section: -sum(word in section.heading.casefold() for word in words))


def place_of(target: str, here: str) -> tuple[str, str]:
    """The page and anchor that "jobs", "docs/jobs.md#keys" or "#keys" names."""
    path, _, anchor = target.partition("#")
    return Path(path).stem or here, anchor


def _read(path: Path) -> Page:
    tokens = _MARKDOWN.parse(path.read_text(encoding="utf-8"))
    parts: dict[str, list[str]] = {}
    targets = []
    anchor = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        children = token.children or []
        text = "".join(each.content or " " * (each.type == "softbreak") for each in children) or token.content
        targets += [str(each.attrs[key]) for each in children for key in ("href", "src") if key in each.attrs]
        if before and before.type == "heading_open":
            anchor = next(each for each in _anchors_for(text) if each not in parts)
            mark = Token("html_inline", "", 0, content=f'<a name="{anchor}"></a>')
            children.insert(0, mark)
        elif token.type == "table_open":
            token.attrs.update(width="100%", cellspacing=0)
        elif token.type == "fence":
            token.content = token.content.rstrip()
        if text:
            parts.setdefault(anchor, []).append(text)
    sections = [Section(path.stem, key, heading, " ".join(rest)) for key, (heading, *rest) in parts.items()]
    return Page(path, _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), sections, targets)


def _anchors_for(heading: str) -> Iterator[str]:
    """As code hosts make them, so that one link works there and here."""
    anchor = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
    yield anchor
    yield from (f"{anchor}-{number}" for number in range(1, 1000))
