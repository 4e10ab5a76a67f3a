from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from dsdesk.ui.logview import search
from dsdesk.ui.logview.text import LINE_LIMIT, LineKind, LogText

LETTERS = "aAäÄжЖ. \n😀"


@settings(deadline=None)
@given(st.text(LETTERS, max_size=80), st.text(LETTERS, min_size=1, max_size=4), st.sampled_from([1, 64]))
def test_matches_agree_with_a_plain_search_across_block_edges(text, phrase, sparse_share):
    expected = [
        len(text[:at].encode()) for at in range(len(text)) if text[at:].lower().startswith(phrase.lower())
    ]
    with patch.multiple(search, _BLOCK=7, _SPARSE_SHARE=sparse_share):
        matches = search.Matches(text.encode(), phrase)
        assert [matches.offset(index) for index in range(matches.count)] == expected
        assert [matches.count_before(offset) for offset in expected] == list(range(len(expected)))


def test_lines_have_kinds_and_continuations_inherit_them():
    text = LogText(
        b"== Chain\n"
        b"2027-01-04T02:30:33.145Z INFO    2027-01-04T02:30:33.145Z ERROR quoted\n"
        b"2027-01-04T02:30:33.145Z WARNING slow\n"
        b"2027-01-04T02:30:33.145Z ERROR   broke\n"
        b"    and why"
    )
    kinds = [text.kind(row) for row in range(text.line_count)]
    assert kinds == [LineKind.HEADING, LineKind.PLAIN, LineKind.WARNING, LineKind.ERROR, LineKind.ERROR]
    assert text.failure_row(0) == 3


def test_bad_bytes_and_control_characters_are_replaced():
    assert LogText(b"a\xff\x1b[0m\r\nb").excerpt(0) == ("a\ufffd\ufffd[0m", None)


def test_a_long_line_is_cut_between_characters_and_around_the_match():
    text = LogText(("x" + "ä" * 5000 + "needle" + "ä" * 5000).encode())
    start, _ = text.excerpt(0)
    assert len(start) <= LINE_LIMIT
    assert start.endswith("ä…")
    middle, column = text.excerpt(0, text.content.index(b"needle"))
    assert middle.startswith("…ä")
    assert middle[column:].startswith("needle")
