import time
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtls_spark.formats.dates import read_moment, settle_order, url_date
from mtls_spark.formats.record import Unreadable

SPELLINGS = """2024-03-05|2024-03-05T23:30:00-08:00|2024-03-05 00:30:00+0900|2024-03-05T23:30:00.123456789Z|2024/3/5
2024-03-05 23:30:00 UTC|2024-03-05T23:30:00+01:00[Europe/Paris]|2024.03.05|2024年3月5日|20240305|20240305170000
20240305T170000Z|Tue, 05 Mar 2024 23:30:00 -0800|Tue, 05 Mar 24 23:30 EST|Tue Mar 05 23:30:00 +0000 2024|05-Mar-24
Tue Mar 05 2024 23:30:00 GMT-0800 (Pacific Standard Time)|March 5, 2024 |Mar. 5th, 2024 at 11 p.m. ET|05MAR2024
5 March 2024|Tuesday the 5th of March, 2024|Updated 11:30 PM ET, Tue March 5, 2024|10:30 Mar 5, 2024|2024-Mar-05
Tue 5 Mar 2024 11.30 GMT|5. März 2024|5 de marzo de 2024|1709640000|1709640000000|1709640000.5|45356|2024-03-05 24:00
mar, 05 mar 2024 11:41:36 +0200|mar., 05 mars 2024|5 марта 2024|5 Mart 2024|2.0240305E+13|2.0240305181E+11|2.0240305E+07
20240305181000123"""


@pytest.mark.parametrize(
    "value",
    [
        *SPELLINGS.replace("\n", "|").split("|"),
        *(1709640000 * 1000**power for power in range(4)),
        1.70964e12,
        20240305,
        {"$date": {"$numberLong": "1709640000000"}},
        date(2024, 3, 5),
        datetime(2024, 3, 5, 23, 30, tzinfo=timezone(timedelta(hours=-8))),
    ],
)
def test_every_spelling_gives_the_publishers_day(value):
    assert read_moment(value).day == date(2024, 3, 5)


@pytest.mark.parametrize(
    "value", ["2024-03-05T23:30:00-08:00", "Tue, 05 Mar 2024 23:30:00 PST", "March 5, 2024 11:30 pm -0800"]
)
def test_the_time_counts_its_zone_and_not_the_machines(value, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        moment = read_moment(value)
    time.tzset()
    assert (moment.day, moment.seconds) == (date(2024, 3, 5), datetime(2024, 3, 6, 7, 30, tzinfo=UTC).timestamp())


@pytest.mark.parametrize(
    "value",
    [
        "2011-02-30",
        "20110230",
        "2019",
        "March 2024",
        "5 March",
        "3 hours ago",
        "1.71E+12",
        "13/13/2024",
        True,
        "2.024031E+13",
        "2.024031E+11",
        "2 hours 30 minutes ago",
        "20241305181000",
    ],
)
def test_no_day_is_invented(value):
    with pytest.raises(Unreadable, match=r"^unreadable date: "):
        read_moment(value)


@pytest.mark.parametrize("value", ["0001-01-01T00:00:00Z", "1970-01-01", 0, "1969-12-31T19:00-05:00", "9999-12-31"])
def test_placeholder_dates_are_implausible(value):
    with pytest.raises(Unreadable, match=r"^implausible date: "):
        read_moment(value)


@pytest.mark.parametrize(
    ("value", "day"),
    [("mar, 25 jun 2024 11:41 +0200", "06-25"), ("mar., 09 avr. 2024", "04-09"), ("Mar 13 ago 2024", "08-13")],
)
def test_tuesday_is_not_taken_for_march(value, day):
    assert str(read_moment(value).day) == f"2024-{day}"


@pytest.mark.parametrize("path", ["2024/03/05/dam", "2024/3/5", "20240305/dam", "dam-2024-03-05/", "2024-03-05-dam"])
def test_a_day_in_a_url(path):
    assert url_date(f"https://a.example/{path}") == date(2024, 3, 5)


@pytest.mark.parametrize(
    "path", ["2024/04/12-hurt", "2024/04/3-2-win.html", "2024/04/7_ways", "2024/13/05/", "2024/04"]
)
def test_a_number_in_a_slug_is_no_day(path):
    assert url_date(f"https://a.example/{path}") is None


FORMS = ["%Y/%m/%d", "%a, %d %b %Y %H:%M:%S +0200", "%B %d, %Y %I:%M %p", "%d %B %Y, %Hh%M", "%Y%m%d%H%M%S", "%d.%m.%Y"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.datetimes(datetime(1971, 1, 1), datetime(2098, 1, 1)), st.sampled_from(FORMS))
def test_any_day_is_read_back(moment, form):
    assert read_moment(moment.strftime(form), "dmy").day == moment.date()


def test_day_and_month_order():
    assert read_moment("03/04/2024 10:15", "dmy").day == date(2024, 4, 3)
    assert read_moment("3-4-24", "mdy").day == date(2024, 3, 4)
    assert read_moment("04.04.1999").day == date(1999, 4, 4)
    with pytest.raises(Unreadable, match=r"input\.date_order"):
        read_moment("03/04/2024")
    assert settle_order(["03/04/2024", None, "25/04/2024 9:00 PM"]) == "dmy"
    assert settle_order(["4/25/24", "2024-04-25"]) == "mdy"
    assert settle_order(["4/25/24", "25/4/24"]) == settle_order(["3/4/24"]) == "auto"


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text("0123456789-/:.+ TZapmar²٣e") | st.floats() | st.integers() | st.datetimes())
def test_any_value_is_a_plausible_day_or_a_stated_fault(value):
    try:
        assert 1800 <= read_moment(value).day.year < 2100
    except Unreadable as fault:
        assert " date: " in str(fault)
