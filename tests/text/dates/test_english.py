import json
from datetime import date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.inputs.dates import score_corpus
from mtls_spark.text.dates import find_dates

FRIDAY = date(2024, 3, 8)
_WIDTH = {"day": 10, "month": 7, "year": 4}


def values(text, published=FRIDAY):
    return " ".join(m.value.isoformat()[: _WIDTH[m.precision]] for m in find_dates(text, published))


def cases(table):
    """Lines of "text => values"; a line with no arrow names no date."""
    rows = [line.strip().partition(" => ") for line in table.strip().splitlines()]
    return pytest.mark.parametrize(("text", "expected"), [(text, expected) for text, _, expected in rows])


@cases("""
    The governor quit Friday. => 2024-03-08
    Negotiations failed Monday. => 2024-03-04
    Negotiations will restart Monday. => 2024-03-11
    Negotiations resume Monday. => 2024-03-11
    The trial starts Wednesday. => 2024-03-13
    The vote is Tuesday. => 2024-03-12
    The bridge fell on Saturday. => 2024-03-02
    On Tuesday, the court freed him. => 2024-03-05
    On Tuesday, the court will rule. => 2024-03-12
    She said Monday that she would leave on Wednesday. => 2024-03-04 2024-03-13
    He is due to be sentenced on Thursday. => 2024-03-14
    The match was postponed until Tuesday. => 2024-03-12
    The sides agreed to meet on Saturday. => 2024-03-09
    The sides agreed to meet on Monday. => 2024-03-11
    Officials said the vote on Tuesday will be close. => 2024-03-12
    Police will review Monday's shooting. => 2024-03-04
    Schools will stay shut, as they have been since Monday. => 2024-03-04
    Polls tightened ahead of Sunday's election. => 2024-03-10
    Voting will end soon. The count began Monday. => 2024-03-04
    It rained on Monday and Tuesday. => 2024-03-04 2024-03-05
    She left last Friday and returns next Friday. => 2024-03-01 2024-03-15
    She left last Tuesday. => 2024-03-05
    She left on Tuesday last week. => 2024-02-27
    She flies on Thursday of next week. => 2024-03-14
    In a Wednesday statement the bank apologised. => 2024-03-06
    Elmford Wednesday lost their captain.
    They beat Elmford Wednesday on Saturday. => 2024-03-02
    The mayor reached Elmford Wednesday. => 2024-03-06
    The mill burned late Thursday night. => 2024-03-07
""")
def test_a_weekday_follows_the_tense(text, expected):
    assert values(text) == expected


@cases("""
    The panel decided today. => 2024-03-08
    Yesterday the panel decided, and tomorrow it reports. => 2024-03-07 2024-03-09
    Shells fell overnight. => 2024-03-08
    Shells fell last night and this morning. => 2024-03-07 2024-03-08
    It sank the day before yesterday. => 2024-03-06
    It sank three days ago. => 2024-03-05
    It sank a week ago today. => 2024-03-01
    It sank ten years ago today. => 2014-03-08
    It sank two months ago. => 2024-01
    It sank twenty-five years ago. => 1999
    Sales fell last month and last year. => 2024-02 2023
    Trading stopped at 14:30 GMT. => 2024-03-08
""")
def test_relative_dates_count_from_publication(text, expected):
    assert values(text) == expected


@cases("""
    It opened on 4 July 2023. => 2023-07-04
    It opened on Sept. 15, 2008. => 2008-09-15
    It opened on September 15 , 2008 . => 2008-09-15
    It opened on the 1st of May, 1999. => 1999-05-01
    It opened on the first of May. => 2023-05-01
    It opened on Tuesday, March 5. => 2024-03-05
    It opened on Tuesday 5th March. => 2024-03-05
    It opened on Sunday, March 5. => 2023-03-05
    IT OPENED ON MARCH 5. => 2024-03-05
    It opened on 5\u00a0March. => 2024-03-05
    It opened on 31-Dec-17. => 2017-12-31
    It opened on 2021-11-30. => 2021-11-30
    It opened on 2021-11-30T10:00:00Z. => 2021-11-30
    It opened on 25/12/2019 and shut on 12/26/2019. => 2019-12-25 2019-12-26
    It opened on 3/4/2024. => 2024-03-04
    It opened on Christmas Eve. => 2023-12-24
    It opened on Thanksgiving Day 1999. => 1999-11-25
    The gauge stood at 18.2 6 March 2024. => 2024-03-06
    The gauge stood at 18.2 March 2024. => 2024-03
    On 3 March 12 people died. => 2024-03-03
    In January 12 people died. => 2024-01
    It rained Monday. 4 July 2023 was dry. => 2024-03-04 2023-07-04
    On March 3, 12 people died. => 2024-03-03
    On March 3, 2000 workers struck. => 2024-03-03
    On 3 March, 1500 GMT, it sank. => 2024-03-03
    The toll rose to 40 on 3 March. => 2024-03-03
""")
def test_written_dates(text, expected):
    assert values(text) == expected


@cases("""
    The ship sank on 14 February. => 2024-02-14
    The ship sank on 20 December. => 2023-12-20
    The ship sank on 20 April. => 2023-04-20
    The ship will sail on 20 December. => 2024-12-20
    The ship will sail on 5 January. => 2025-01-05
    The ship sank on 1 March last year. => 2023-03-01
    The ship sank on 29 February. => 2024-02-29
    Ministers missed the April 12 deadline. => 2024-04-12
    Crowds will mark the December 12 uprising. => 2023-12-12
    The war began on 20 March 2003. The capital fell on 9 April. => 2003-03-20 2003-04-09
    In 2003 the war began. The capital fell on 9 April. => 2003 2003-04-09
    The siege began on 20 December 2003. The city fell on 9 January. => 2003-12-20 2004-01-09
    The king, who had ruled since 1981, fled on 11 January. => 1981 2024-01-11
""")
def test_a_missing_year_is_inferred(text, expected):
    assert values(text) == expected


@cases("""
    Drivers stopped work on 5 and 6 February. => 2024-02-05 2024-02-06
    Drivers stopped work on 5, 6 and 9 February 2021. => 2021-02-05 2021-02-06 2021-02-09
    Drivers stopped work on Feb. 5, 6 and 9. => 2024-02-05 2024-02-06 2024-02-09
    Drivers stopped work on February 5-7, 2021. => 2021-02-05 2021-02-07
    Drivers stopped work from 5 to 7 February. => 2024-02-05 2024-02-07
    Drivers stopped work on 5–7 February. => 2024-02-05 2024-02-07
    Drivers stopped work from 28 December to 3 January 2020. => 2019-12-28 2020-01-03
    Drivers stopped work between March and May 2020. => 2020-03 2020-05
    Drivers struck on February 5 and 12 trains stood idle. => 2024-02-05
    Drivers struck on February 5 and 12 were arrested. => 2024-02-05
    The war lasted from 1939-1945. => 1939 1945
""")
def test_lists_and_ranges_give_each_named_day(text, expected):
    assert values(text) == expected


@cases("""
    He landed on 3 May 2020. The next day he spoke. => 2020-05-03 2020-05-04
    He landed on 3 May 2020. Two days later he spoke. => 2020-05-03 2020-05-05
    He landed on 3 May 2020, having left a day earlier. => 2020-05-03 2020-05-02
    He landed on 3 May 2020 and spoke later that day. => 2020-05-03 2020-05-03
    He landed on 3 May 2020 and spoke the following Tuesday. => 2020-05-03 2020-05-05
    He landed on 3 May 2020 and left on the 9th. => 2020-05-03 2020-05-09
    He landed on 3 May 2020. A month later he left. => 2020-05-03 2020-06
    He landed in 2020 and left in June that year. => 2020 2020-06
    He landed in 2020. The next day he spoke. => 2020
    The next day he spoke.
""")
def test_dates_anchored_on_an_earlier_mention(text, expected):
    assert values(text) == expected


@cases("""
    The mine closed in 2017. => 2017
    The mine closed in May. => 2023-05
    The mine will close in May. => 2024-05
    The mine closed in January 2017. => 2017-01
    The mine closed last October. => 2023-10
    The mine closed two weeks ago.
    The mine closed about ten days ago.
""")
def test_no_day_is_invented(text, expected):
    assert values(text) == expected


@cases("""
    Brian May thinks the crowd may march until the sun is down.
    May told August Wilson and April Ryan about the March for Science.
    Docket 20210315 concerns 1900 employees and a 5-4 ruling.
    The firm cut a total of 2000 jobs and paid $1999 each.
    The Sunday Times, USA Today and Saturday Night Live ran it.
    The market is open every Tuesday and on Fridays.
    The Good Friday Agreement held.
    Reform does not happen overnight in today's world.
    It was his last year in office and her last day.
    Version 1.2.2019.4 shipped with a 24/7 hotline, 555-12-2019.
    The April 6 Youth Movement objected.
    The form says 31 April 2020, or 2020-13-45.
    The form says 3/4/2015.
""")
def test_lookalikes_are_not_dates(text, expected):
    assert values(text) == expected


@cases("""
    The inquest begins a week from Monday. => 2024-03-18
    The inquest begins a week on Monday. => 2024-03-18
    They asked to meet a fortnight on Tuesday. => 2024-03-26
    The inquest begins two weeks from today. => 2024-03-22
    The inquest begins a week tomorrow. => 2024-03-16
    The inquest begins ten days from tomorrow. => 2024-03-19
    The barge capsized two days before Christmas Day. => 2023-12-23
    The barge capsized three days after 4 July 2023. => 2023-07-07
    The barge capsized the day after Thanksgiving. => 2023-11-24
    The barge capsized on the Friday before Christmas Day. => 2023-12-22
    The barge capsized on the Monday after 4 July 2023. => 2023-07-10
    The barge capsized on the eve of Christmas Day. => 2023-12-24
    The inquest begins Monday week.
    The inquest begins two weeks from March 11.
    The barge capsized a week ago on Monday.
    The barge capsized a week last Monday.
    The barge capsized ten years ago on Tuesday. => 2014
    The barge capsized six months before 4 July 2023.
    The barge capsized a few days before Christmas Eve.
    The barge capsized on the Friday before Christmas.
    The barge capsized on the Sunday after the election.
    The barge capsized on the last Sunday of January. => 2024-01
    The barge capsized on the final Saturday in February. => 2024-02
    They arrived in spring, and on the Saturday they married.
""")
def test_a_day_counted_from_another_is_right_or_absent(text, expected):
    assert values(text) == expected


@cases("""
    The line will shut for a week from Monday. => 2024-03-11
    The works will run from Thursday to Monday. => 2024-03-14 2024-03-18
    Nine died a day from 3 February. => 2024-02-03
    Pay will rise by £20 a week from Monday. => 2024-03-11
    Shares rose for the first time in a week on Monday. => 2024-03-04
    She resigned two days after Monday's vote. => 2024-03-04
    She resigned on Monday before the vote. => 2024-03-04
    She resigned two days ago on Wednesday. => 2024-03-06 2024-03-06
    Nobody claimed the Tuesday attack. => 2024-03-05
""")
def test_what_only_looks_like_an_offset_keeps_its_day(text, expected):
    assert values(text) == expected


@cases("""
    The barge capsized on Tuesday (Feb 27). => 2024-02-27
    The barge capsized on Tuesday night (27 February). => 2024-02-27
    The barge capsized on Tuesday - February 27. => 2024-02-27
    The barge capsized on Tuesday, 27.02.2024. => 2024-02-27
    The barge capsized on Tuesday (2/27).
    The barge capsized on Tuesday the 20th. => 2024-02-20
    It opened on 3 May 2020. The next day, May 4, it shut. => 2020-05-03 2020-05-04
""")
def test_a_day_that_is_named_twice_is_the_written_one(text, expected):
    assert values(text) == expected


@cases("""
    The ballot was rescheduled for Wednesday. => 2024-03-13
    The ballot has been moved to Wednesday. => 2024-03-13
    The ballot was pushed back to Thursday. => 2024-03-14
    The ballot was brought forward to Tuesday. => 2024-03-12
    The ballot was put off until 20 April. => 2024-04-20
    The ballot was postponed on Wednesday. => 2024-03-06
    The prisoner was moved to Velby on Wednesday. => 2024-03-06
    The ballot was postponed from Saturday to Wednesday. => 2024-03-09 2024-03-13
    The ballot is now on Wednesday. => 2024-03-13
    Islanders head to the polls Wednesday. => 2024-03-13
    Orr, who appears in court on Wednesday, would not comment. => 2024-03-13
    Polling stations open on Sunday. => 2024-03-10
    Schools reopen on Wednesday. => 2024-03-13
    Ministers meet in Velby on Tuesday. => 2024-03-12
    The storm left shops open on Wednesday. => 2024-03-06
    Orr, who faces sentencing Tuesday, would not comment. => 2024-03-12
    The governor shut all schools through April 30. => 2024-04-30
    It will open on 4 May, but inspectors on Monday objected. => 2024-05-04 2024-03-04
""")
def test_what_is_planned_lies_ahead(text, expected):
    assert values(text) == expected


@cases("""
    In 2019, the barge capsized on March 3. => 2019 2019-03-03
    Back in 2019 the barge capsized on Sunday, March 3. => 2019 2019-03-03
    Last year, the fair opened on February 20. => 2023 2023-02-20
    Next year, the fair opens on March 20. => 2025 2025-03-20
    Two years ago, the fair opened on February 20. => 2022 2022-02-20
    The fair opened on February 20 two years ago. => 2022-02-20 2022
    The barge capsized in 2019, on March 3. => 2019 2019-03-03
    The barge capsized on March 3 in 2019. => 2019-03-03
    Last year, the fair opened on Tuesday. => 2023
    During 2019 the barge, a rusty hulk, capsized on March 3. => 2019 2019-03-03
    The fair opened last year on February 20. => 2023 2023-02-20
    A year earlier, the fair opened on February 20.
    Last week, the barge capsized on Tuesday. => 2024-02-27
    Next week, the court sits on Tuesday. => 2024-03-12
    Last year's winner withdrew on February 20. => 2023 2024-02-20
    In 2019, the firm lost money, it said on Tuesday. => 2019 2024-03-05
    In 2019 he was jailed, and on March 3 he was freed. => 2019 2024-03-03
""")
def test_the_year_of_a_clause_is_its_days_year(text, expected):
    assert values(text) == expected


@cases("""
    Orr lied to the agents in an interview at his office on April 24.
    The agents went to his office to interview him on April 24.
    The charge relates to his interview with agents on April 30.
    Orr is accused of lying to the agents on April 30.
    The minister threatened more tariffs on 2 April.
    A place in Sunday's final.
    Crowds will mark the April 12 uprising.
    Few here celebrate Thanksgiving.
    She told the court on Tuesday that she had drunk wine that night. => 2024-03-05
    Orr was charged on Friday. He had left the bar early that night. => 2024-03-08
    He landed on 3 May 2020. Weeks later he fell ill, and the next day he died. => 2020-05-03
    The ban starts on 31 March. The pound fell from its high of the previous day. => 2024-03-31
""")
def test_a_day_in_doubt_is_left_out(text, expected):
    assert values(text) == expected


def test_a_weekday_reaches_back_over_new_year():
    assert values("The levee broke on Monday.", date(2025, 1, 3)) == "2024-12-30"


@pytest.mark.parametrize("hours", [-8, 0, 13])
def test_a_datetime_keeps_its_own_day(hours):
    published = datetime(2024, 3, 5, 23, 30, tzinfo=timezone(timedelta(hours=hours)))
    (mention,) = find_dates("The panel decided today.", published)
    assert type(mention.value) is date
    assert mention.value == date(2024, 3, 5)


def test_a_full_article_may_run_past_midnight():
    filler = " Nothing more is known." * 70
    assert values("The senator resigned Saturday." + filler) == "2024-03-09"
    assert values("Nobody claimed Saturday's bombing." + filler) == "2024-03-02"


def test_spans_are_code_points():
    text = "© Søren & Søn 😀: 2 < 7, it said on Tuesday, 4 July 2023 and on 5 and 6 May last year."
    spans = [text[m.start : m.end] for m in find_dates(text, FRIDAY)]
    assert spans == ["Tuesday, 4 July 2023", "5", "6 May last year"]


_PIECES = [
    *"on in the of and to last next this that a day days week month year ago later following will said at GMT".split(),  # noqa: SIM905
    *"May March Feb. Sept Monday Sunday today yesterday night Thanksgiving first twenty-one 1st 31st".split(),  # noqa: SIM905
    *["0", "3", "29", "31", "999", "0000", "2020", "9999", "12:30", "1/2/03", "2020-02-30", "٣", "²", "ſ", "İ"],
    *[",", ".", "-", "\n", "\ud800", "'s"],
]
_DATE_SOUP = st.lists(st.tuples(st.sampled_from(_PIECES), st.sampled_from([" ", " ", " ", ""])).map("".join)).map(
    "".join
)


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.text() | _DATE_SOUP, st.dates() | st.sampled_from([date.min, date.max, FRIDAY]))
def test_any_text_gives_ordered_spans(text, published):
    done = 0
    for mention in find_dates(text, published):
        assert done <= mention.start < mention.end <= len(text)
        assert mention.precision == "day" or mention.value.day == 1
        assert mention.precision != "year" or mention.value.month == 1
        done = mention.end


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["%d %B %Y", "%B %d, %Y", "%b. %d, %Y", "%A, %d %b %Y", "%Y-%m-%d"]),
)
def test_a_full_date_is_read_back(day, spelling):
    assert values(f"It happened on {day.strftime(spelling)}, they say.") == day.isoformat()


@pytest.mark.parametrize(("corpus", "floor"), [("aquaint", 0.89), ("meantime", 0.85)])
def test_annotated_corpora(shared, corpus, floor):
    lines = (shared / "data" / "dates" / f"{corpus}.jsonl").read_text(encoding="utf-8").splitlines()
    assert score_corpus([json.loads(line) for line in lines], shared / "judge")["f1"] >= floor


@pytest.mark.parametrize(("language", "count"), [("en", 1), ("en-GB", 1), ("EN_us", 1), ("tlh", 0), ("", 0)])
def test_a_language_that_is_not_known_gives_no_mentions(language, count):
    assert len(find_dates("It sank on 4 July 2023.", FRIDAY, language)) == count


@cases("""
    Play began on March 2. Oakes made a birdie on the 5th. => 2024-03-02
    Talks began on March 2. They broke down on the 5th. => 2024-03-02 2024-03-05
    In February 14 night trains were withdrawn. => 2024-02
    He was charged in February 14 riots. => 2024-02-14
    Children today have less room to play.
    Children today are returning to school. => 2024-03-08
    The dam failed on 2 June ’98. => 1998-06-02
    The dam was built in June '98. => 1998-06
""")
def test_numbers_and_words_that_only_look_like_a_day(text, expected):
    assert values(text) == expected
