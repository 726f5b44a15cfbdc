import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.text.cleaning import clean_text

PARAGRAPHS = [
    "The dam above the town failed on Monday, and the water reached the well-known market square within the hour. "
    "Nobody was hurt, the mayor of Port Ellen said.",
    "What happens next",
    "Engineers from the National Water Agency will inspect the wall on Friday. Their report is due in May.",
]


@pytest.mark.parametrize(
    "text",
    [
        "© Müller & Co: 3 < 5, said on 4 July 2023",
        "If a<b and c>d, write to <ann@example.org> or see x.example/?a=1&copy=2 at AT&T; now.",
        "He paused . . . and went on, slowly. Then he left.",
        "A headline that has no full stop at its end\niPhone sales rose.\nBy Ann Roe",
        "SÃO PAULO 👩‍🔬",
        "\n".join(PARAGRAPHS),
    ],
)
def test_clean_text_is_left_alone(text):
    assert clean_text(text) == text


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ('<p class="x">One <b>two</b>.</p><script>if (a<b) go()</script><!-- ad --><P>Three.<br/>', "One two.\nThree."),
        ("&lt;p&gt;Fish &amp;amp; chips&nbsp;&#8217;n&#x2019; peas", "Fish & chips ’n’ peas"),
        ("\ufeff One\x00\u200b\u202e \t two.\r\n\r\n\x1b[31mThree.\r", "One two.\nThree."),
        ("“Itâ€ ™ s JosÃ © â€ “ again, â€ \ufffd he said.", "“It’s José – again,” he said."),
        ("a\ud83d b \ud83d\ude00", "a\ufffd b 😀"),
        ("Itâ€™s a cafÃ©, it\x92s a cafe\u0301", "It’s a café, it’s a café"),
        (
            "`` We do n't know , '' Roe 's aide -LRB- 52 -RRB- said . \nIt cost $ 5 , or 3 % of ` reserves ' .",
            "“We don't know,” Roe's aide (52) said.\nIt cost $5, or 3% of ‘reserves’.",
        ),
    ],
)
def test_remnants_are_removed(raw, cleaned):
    assert clean_text(raw) == cleaned


@pytest.mark.parametrize("width", [40, 60, 72, 80, 100])
@pytest.mark.parametrize("gap", ["\n\n", "\n"])
def test_hard_wrapped_lines_are_joined(width, gap):
    cleaned = clean_text(gap.join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS))
    assert cleaned.replace("\n", " ") == " ".join(PARAGRAPHS)
    # Without blank lines, a paragraph that fills its last line cannot be told from the next.
    assert cleaned == "\n".join(PARAGRAPHS) or (gap == "\n" and cleaned.endswith("\n" + PARAGRAPHS[2]))


PIECES = [
    "<",
    ">",
    "p",
    "<b>",
    "&",
    "amp;",
    "lt;",
    "\n",
    "\n\n",
    " ",
    " ,",
    " .",
    "``",
    "'",
    '"',
    "\r",
    "\u0301",
    "\ud800",
]
PIECES += ["and so the line goes on and on", "Ã", "©", "\xad", "-", "( ", "<!--", "-->"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text())
def test_cleaning_twice_changes_nothing_but_line_breaks(raw):
    cleaned = clean_text(raw)
    assert cleaned == cleaned.encode().decode()
    # Cleaned text has no blank lines, so a paragraph that ends mid-sentence then looks like a wrapped line.
    again = clean_text(cleaned)
    assert again == cleaned or (
        again.count("\n") < cleaned.count("\n") and "".join(again.split()) == "".join(cleaned.split())
    )
    assert all(line == line.strip() for line in cleaned.split("\n"))
