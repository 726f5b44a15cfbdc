import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.text.cleaning import clean_line, clean_text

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
        "“Café”, said Zoë, naïve as ever… «Ça va» à Nîmes.",
        "It was saved in C:\\news\\today as my_first_draft.",
        "He called it f**king s*** on M*A*S*H, and did *not* mean it.\n___\n#Flood trended [sic] (twice).",
        "Talks with the U.S.,Canada and Mexico cost 1,200 days.",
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
        ("Ã‰lise and Ã–mer left Å\x81Ã³dÅº Ã\xa0 pied.", "Élise and Ömer left Łódź à pied."),
        ("It’s fine, but itÃ¢â‚¬â„¢s twice garbled.", "It’s fine, but it’s twice garbled."),
        ("It‚Äôs from a Mac.", "It’s from a Mac."),
        ("ÐœÐ¾Ñ\x81ÐºÐ²Ð°", "Москва"),
        (r"It fell.\n\nNobody was hurt.", "It fell.\nNobody was hurt."),
        (r"It fell.\r\n\"Run,\" he said.", 'It fell.\n"Run," he said.'),
        (r"It\u2019s a caf\u00e9\xa0now.", "It’s a café now."),
        ("It fell._x000D_\nNobody was hurt.", "It fell.\nNobody was hurt."),
        ("It fell._x000d__x000A_Nobody_x0009_was hurt._x000B_Yet.", "It fell.\nNobody was hurt.\nYet."),
        ("# Dam\n\n**ELM** — The *old* [dam](https://a.example/dam) fell.", "Dam\nELM — The old dam fell."),
        ("![Wall](/a.jpg)\n\n> It _fell_.\n\n* One.\n* Two.\n\n2019. A year.", "It fell.\nOne.\nTwo.\n2019. A year."),
        ("__Update:__ 3 < 5 & `x` at AT\\&T.\n\n---\n\nEnd.", "Update: 3 < 5 & x at AT&T.\nEnd."),
        (
            "It fell.,Nobody was hurt, he said.,“Run.”,They ran.",
            "It fell.\nNobody was hurt, he said.\n“Run.”\nThey ran.",
        ),
        ("It fell.,What next,Crews came.,40 stayed.", "It fell.\nWhat next\nCrews came.\n40 stayed."),
        ("The ,Elm dam, fell at dawn.,Crews came.", "The Elm dam fell at dawn.\nCrews came."),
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


@pytest.mark.parametrize("title", ["SEARS <S> TO SELL UNIT", "Q&A: #MeToo at 5", "[Video] ‘No’, says Zoë"])
def test_a_clean_title_is_left_alone(title):
    assert clean_line(title) == title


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
PIECES += [
    "and so the line goes on and on",
    "Ã",
    "©",
    "\xad",
    "-",
    "( ",
    "<!--",
    "-->",
    "**",
    "# ",
    "\\n",
    ".,",
    "Ab",
    "â€",
    "™",
]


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
