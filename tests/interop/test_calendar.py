"""The `calendar` skill against Radicale. Each call is a process of its own, as on another replica."""

import json
import subprocess
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.etree import ElementTree

import httpx2
import pytest
import vobject
from programs import PROBE, free_port, listening

LOGIN = ("clinic", "p@ss:word")
# Clocks in Paris go forward on Sunday 31 March 2047.
MONDAY = "2047-03-25"
OUTLOOK_ZONE = """BEGIN:VTIMEZONE
TZID:Eastern Standard Time
BEGIN:STANDARD
DTSTART:16010101T020000
TZOFFSETFROM:-0400
TZOFFSETTO:-0500
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=11
END:STANDARD
BEGIN:DAYLIGHT
DTSTART:16010101T020000
TZOFFSETFROM:-0500
TZOFFSETTO:-0400
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=2SU;BYMONTH=3
END:DAYLIGHT
END:VTIMEZONE
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("radicale"), free_port()
    (folder / "users").write_text(":".join(LOGIN))
    storage = ["--config", "", "--server-hosts", f"127.0.0.1:{port}", "--storage-filesystem-folder", str(folder / "data")]
    auth = [
        "--auth-type",
        "htpasswd",
        "--auth-htpasswd-filename",
        str(folder / "users"),
        "--auth-htpasswd-encryption",
        "plain",
    ]
    with listening(port, sys.executable, "-m", "radicale", "--logging-level", "error", *storage, *auth):
        yield f"http://127.0.0.1:{port}"


class Calendar:
    def __init__(self, server, folder):
        self.server, self.path, self.config = server, f"/clinic/{uuid.uuid4()}/", folder / "calendar.json"
        self.send("MKCALENDAR", "")
        self.configure(server)

    def configure(self, server, **more):
        settings = {
            "url": server + self.path,
            "username": LOGIN[0],
            "password": LOGIN[1],
            "timezone": "Europe/Paris",
            **more,
        }
        self.config.write_text(json.dumps({"skills": [{"name": "calendar", "config": settings}]}))

    def send(self, method, name, content=None):
        return httpx2.request(
            method, self.server + self.path + name, content=content, auth=LOGIN, headers={"Depth": "1"}
        ).raise_for_status()

    def put(self, name, *events, zone=""):
        """Stores events as another program would."""
        body = "".join(
            f"BEGIN:VEVENT\nUID:{name}\nDTSTAMP:20260101T000000Z\nSUMMARY:{name}\n{event}\nEND:VEVENT\n" for event in events
        )
        self.send("PUT", f"{name}.ics", f"BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:test\n{zone}{body}END:VCALENDAR\n")

    def stored(self):
        return getattr(vobject.readOne(self.send("GET", "").text), "vevent_list", [])

    def expanded(self):
        """The starts in 2047, as Radicale works them out."""
        period = 'start="20470101T000000Z" end="20480101T000000Z"'
        query = f"""<calendar-query xmlns="urn:ietf:params:xml:ns:caldav"><prop xmlns="DAV:">
            <calendar-data xmlns="urn:ietf:params:xml:ns:caldav"><expand {period}/></calendar-data></prop><filter>
            <comp-filter name="VCALENDAR"><comp-filter name="VEVENT"><time-range {period}/></comp-filter></comp-filter>
            </filter></calendar-query>"""
        found = ElementTree.fromstring(self.send("REPORT", "", query).text).iter(
            "{urn:ietf:params:xml:ns:caldav}calendar-data"
        )
        return sorted(
            f"{event.dtstart.value:%m-%d %H:%M}" for data in found for event in vobject.readOne(data.text).vevent_list
        )

    def run(self, tool, *options, **arguments):
        command = [PROBE, "--config", self.config, "call", *options, tool, json.dumps(arguments)]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60, check=False)

    def call(self, tool, **arguments):
        done = self.run(tool, "--yes", **arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout if tool == "cancel_event" else json.loads(done.stdout)

    def refusal(self, tool, **arguments):
        done = self.run(tool, "--yes", **arguments)
        assert done.returncode != 0, done.stdout
        return done.stderr

    def events(self, first=MONDAY, last="2047-04-30", **more):
        return self.call("list_events", **{"from": first, "to": last}, **more)["found"]

    def starts(self, **more):
        return [event["start"][5:] for event in self.events(**more)]

    def book(self, title, time, minutes=60, **more):
        return self.call("book_event", title=title, start=f"{MONDAY}T{time}", duration_minutes=minutes, **more)


@pytest.fixture
def calendar(server, tmp_path):
    return Calendar(server, tmp_path)


@contextmanager
def meanwhile(calendar, act, forbidden=()):
    """Puts a proxy in front, which runs `act` just before it passes on the first write, and refuses some methods."""
    waiting = [act]

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if self.command in ("PUT", "DELETE") and waiting:
                waiting.pop()()
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = (
                httpx2.Response(403)
                if self.command in forbidden
                else httpx2.request(self.command, calendar.server + self.path, content=body, headers=dict(self.headers))
            )
            self.send_response(reply.status_code)
            self.end_headers()
            self.wfile.write(reply.content)

        do_PROPFIND = do_REPORT = do_PUT = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        calendar.configure(f"http://127.0.0.1:{proxy.server_port}")
        yield
        proxy.shutdown()
    calendar.configure(calendar.server)
    assert not waiting


def test_a_booking_sent_many_times_makes_one_event(calendar):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: calendar.book("Check-up", "10:00"), range(6)))
    assert sorted(result["was_already_booked"] for result in results) == [False] + [True] * 5
    assert [event.dtstart.value for event in calendar.stored()] == [datetime(2047, 3, 25, 9, tzinfo=UTC)]


def test_an_overlap_is_refused_and_a_neighbour_is_not(calendar):
    calendar.book("Private matter", "10:00")
    told = calendar.refusal(
        "book_event", title="Other", start=f"{MONDAY}T05:59", duration_minutes=30, timezone="America/New_York"
    )
    assert "overlaps" in told and "Private" not in told
    later = calendar.book("Next", "11:00")["event"]
    assert "overlaps" in calendar.refusal("move_event", id=later["id"], start=f"{MONDAY}T10:30")
    assert calendar.call("move_event", id=later["id"], start=f"{MONDAY}T11:15")["end"] == f"{MONDAY}T12:15+01:00"
    assert calendar.starts() == ["03-25T10:00+01:00", "03-25T11:15+01:00"]


def test_a_time_that_is_taken_between_the_check_and_the_write_is_given_up(calendar):
    with meanwhile(calendar, lambda: calendar.put("first", "DTSTART:20470325T093000Z\nDURATION:PT1H")):
        assert "same moment" in calendar.refusal("book_event", title="Late", start=f"{MONDAY}T10:00", duration_minutes=60)
    own = calendar.book("Mine", "14:00")["event"]
    with meanwhile(calendar, lambda: calendar.put("second", "DTSTART:20470325T150000Z\nDURATION:PT1H")):
        assert "same moment" in calendar.refusal("move_event", id=own["id"], start=f"{MONDAY}T16:00")
    assert [(event["title"], event["start"][11:16]) for event in calendar.events()] == [
        ("first", "10:30"),
        ("Mine", "14:00"),
        ("second", "16:00"),
    ]


@pytest.mark.parametrize("tool", ["move_event", "cancel_event"])
def test_an_edit_made_meanwhile_is_not_overwritten(calendar, tool):
    def edit(room):
        calendar.put("visit", f"DTSTART:20470325T090000Z\nDURATION:PT1H\nLOCATION:{room}")

    arguments = {"start": f"{MONDAY}T15:00"} if tool == "move_event" else {"title": "visit"}
    edit("1")
    [listed] = calendar.events()
    edit("2")
    assert "has been changed" in calendar.refusal(tool, id=listed["id"], **arguments)
    [listed] = calendar.events()
    with meanwhile(calendar, lambda: edit("3")):
        assert "has been changed" in calendar.refusal(tool, id=listed["id"], **arguments)
    assert [(event["location"], event["start"][11:16]) for event in calendar.events()] == [("3", "10:00")]


def test_a_move_keeps_all_else_and_frees_the_old_time(calendar):
    rest = 'ATTENDEE;CN="Desk: 1; east":mailto:desk@example.com\nX-COLOUR:teal\n'
    rest += "BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:Soon\nTRIGGER:-PT5M\nEND:VALARM"
    calendar.put("visit", f"DTSTART:20470325T070000Z\nDURATION:PT45M\n{rest}")
    calendar.call("move_event", id=calendar.events()[0]["id"], start=f"{MONDAY}T15:00")
    [event] = calendar.stored()
    assert (event.attendee.cn_param, event.x_colour.value, event.valarm.description.value) == (
        "Desk: 1; east",
        "teal",
        "Soon",
    )
    assert (event.dtend.value, event.sequence.value) == (datetime(2047, 3, 25, 14, 45, tzinfo=UTC), "1")
    calendar.call("move_event", id=calendar.book("Again", "10:00")["event"]["id"], start=f"{MONDAY}T12:00")
    assert not calendar.book("Again", "10:00")["was_already_booked"]


def test_cancelling_needs_approval_and_the_right_title(calendar):
    event = calendar.book("Check-up", "10:00")["event"]
    assert "approv" in calendar.run("cancel_event", id=event["id"], title="Check-up").stderr
    assert "nothing was cancelled" in calendar.refusal("cancel_event", id=event["id"], title="Lunch")
    assert len(calendar.stored()) == 1
    calendar.call("cancel_event", id=event["id"], title="check-up")
    assert calendar.stored() == []


def test_a_series_keeps_its_hour_across_daylight_saving_and_changes_one_occurrence_at_a_time(calendar):
    calendar.book("Weekly", "10:00", repeat={"every": "week", "count": 5})
    assert calendar.starts()[:2] == ["03-25T10:00+01:00", "04-01T10:00+02:00"]
    assert "overlaps" in calendar.refusal("book_event", title="Other", start="2047-04-15T10:30", duration_minutes=10)
    calendar.call("move_event", id=calendar.events()[1]["id"], start="2047-04-02T14:00")
    calendar.call("move_event", id=calendar.events()[1]["id"], start="2047-04-02T15:00")
    calendar.call("cancel_event", id=calendar.events()[2]["id"], title="Weekly")
    calendar.call("cancel_event", id=calendar.events()[0]["id"], title="Weekly")
    assert calendar.starts() == ["04-02T15:00+02:00", "04-15T10:00+02:00", "04-22T10:00+02:00"]
    assert calendar.expanded() == ["04-02 13:00", "04-15 08:00", "04-22 08:00"]
    calendar.call("cancel_event", id=calendar.events()[0]["id"], title="Weekly")
    assert calendar.starts() == ["04-15T10:00+02:00", "04-22T10:00+02:00"]
    calendar.call("cancel_event", id=calendar.events()[0]["id"], title="Weekly", whole_series=True)
    assert calendar.stored() == []


def test_a_series_is_refused_whole_if_one_occurrence_overlaps(calendar):
    calendar.put("later", "DTSTART:20470408T080000Z\nDURATION:PT10M")
    repeat = {"every": "week", "count": 4}
    assert "04-08T10:00" in calendar.refusal(
        "book_event", title="Weekly", start=f"{MONDAY}T10:00", duration_minutes=60, repeat=repeat
    )
    assert len(calendar.stored()) == 1


def test_events_as_other_programs_write_them(calendar):
    zone = "TZID=Eastern Standard Time"
    exceptions = f"EXDATE;{zone}:20470311T090000\nEXDATE;{zone}:20470318T090000"
    rule = f"DTSTART;{zone}:20460101T090000\nDTEND;{zone}:20460101T100000\nRRULE:FREQ=WEEKLY;BYDAY=MO;UNTIL=20470325T130000Z"
    calendar.put("outlook", f"{rule}\n{exceptions}", zone=OUTLOOK_ZONE)
    calendar.put("floating", "DTSTART:20470305T080000\nDTEND:20470305T083000\nRDATE:20470306T080000")
    calendar.put("holiday", "DTSTART;VALUE=DATE:20400307\nDTEND;VALUE=DATE:20400309\nRRULE:FREQ=YEARLY")
    calendar.put("off", "DTSTART:20470312T080000Z\nDURATION:PT1H\nSTATUS:CANCELLED")
    listed = [(event["title"], event["start"][5:], event["end"][5:]) for event in calendar.events("2047-03-01")]
    assert listed == [
        ("outlook", "03-04T15:00+01:00", "03-04T16:00+01:00"),
        ("floating", "03-05T08:00+01:00", "03-05T08:30+01:00"),
        ("floating", "03-06T08:00+01:00", "03-06T08:30+01:00"),
        ("holiday", "03-07", "03-08"),
        ("outlook", "03-25T14:00+01:00", "03-25T15:00+01:00"),
    ]
    moved = calendar.call("move_event", id=calendar.events("2047-03-07")[0]["id"], start="2047-03-30")
    assert (moved["start"], moved["end"]) == ("2047-03-30", "2047-03-31")
    assert calendar.events("2048-03-01", "2048-03-31")[0]["start"] == "2048-03-07"


def test_free_time_is_in_working_hours_and_between_events(calendar):
    calendar.book("A", "08:30")
    calendar.book("B", "09:45", 135)
    calendar.put("reminder", "DTSTART:20470325T130000Z\nDURATION:PT1H\nTRANSP:TRANSPARENT")
    calendar.put("away", "DTSTART;VALUE=DATE:20470326")
    free = calendar.call("find_free_time", **{"from": "2047-03-23", "to": "2047-03-27"}, timezone="Europe/London")["found"]
    assert [(one["weekday"], one["start"][11:], one["end"][11:]) for one in free] == [
        ("Monday", "11:00+00:00", "16:00+00:00"),
        ("Wednesday", "08:00+00:00", "16:00+00:00"),
    ]


def test_an_event_that_cannot_be_read_is_named_and_never_taken_for_free_time(calendar):
    later = "RECURRENCE-ID;RANGE=THISANDFUTURE:20470320T090000Z\nDTSTART:20470320T100000Z\nDURATION:PT1H"
    calendar.put("shifted", "DTSTART:20470318T090000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY;COUNT=20", later)
    assert "shifted" in calendar.call("list_events", **{"from": MONDAY})["note"]
    assert "shifted" in calendar.refusal("find_free_time", **{"from": MONDAY})


def test_users_text_stays_text(calendar):
    title = 'Tea; "cake", <b>&amp;</b> ]]> \\n ' + "é語🦀" * 30
    notes = "one\r\nEND:VEVENT\r\nBEGIN:VEVENT\rATTENDEE:mailto:a@example.com\n\x00\x1b."
    calendar.book(title, "10:00", description=notes, location="../a:b")
    [event] = calendar.stored()
    assert (event.summary.value, event.location.value) == (title, "../a:b") and "attendee" not in event.contents
    assert event.description.value == "one\nEND:VEVENT\nBEGIN:VEVENT\nATTENDEE:mailto:a@example.com\n  ."
    assert calendar.events()[0]["title"] == title


@pytest.mark.parametrize(
    ("start", "told"),
    [
        ("2047-03-31T02:30", "does not exist"),
        ("2047-10-27T02:30", "comes twice"),
        ("2020-01-06T10:00", "has passed"),
        (MONDAY, "Write a time"),
    ],
)
def test_a_time_that_cannot_be_meant_is_refused(calendar, start, told):
    assert told in calendar.refusal("book_event", title="A", start=start, duration_minutes=30)


def test_a_failure_says_whether_to_try_again(calendar):
    calendar.configure(calendar.server, password="not the password")
    told = calendar.refusal("list_events", **{"from": MONDAY})
    assert "will not help" in told and "not the password" not in told
    calendar.configure(f"http://127.0.0.1:{free_port()}")
    assert "Try again later" in calendar.refusal("list_events", **{"from": MONDAY})
    for wrong in ("/clinic/", "/clinic/absent/"):
        calendar.path = wrong
        calendar.configure(calendar.server)
        assert "will not help" in calendar.refusal("find_free_time", **{"from": MONDAY})


def test_times_whose_form_differs_from_the_usual(calendar):
    calendar.put(
        "zone",
        "DTSTART;TZID=EST:20470425T100000\nDURATION:PT30M30S",
        zone=OUTLOOK_ZONE.replace("Eastern Standard Time", "EST"),
    )
    calendar.put("day", "DTSTART;TZID=Asia/Tokyo;VALUE=DATE:20470326")
    calendar.put("always", "DTSTART;VALUE=DATE:20470420\nDTEND;VALUE=DATE:99991231\nTRANSP:TRANSPARENT")
    series = "DTSTART;VALUE=DATE:20470401\nRRULE:FREQ=WEEKLY;COUNT=3"
    calendar.put("weekly", series, "RECURRENCE-ID;TZID=America/New_York:20470408T000000\nDTSTART;VALUE=DATE:20470409")
    assert calendar.starts() == ["03-26", "04-01", "04-09", "04-15", "04-20", "04-25T16:00+02:00"]
    free = calendar.call("find_free_time", **{"from": "2047-04-25", "to": ""}, duration_minutes=10)["found"]
    assert free[-1]["start"] == "2047-04-25T16:31+02:00"


def test_a_series_that_lost_its_first_occurrence_is_not_said_to_be_booked(calendar):
    booking = {
        "title": "Weekly",
        "start": f"{MONDAY}T10:00",
        "duration_minutes": 60,
        "repeat": {"every": "week", "count": 3},
    }
    calendar.call("cancel_event", id=calendar.call("book_event", **booking)["event"]["id"], title="Weekly")
    assert "overlaps" in calendar.refusal("book_event", **booking)


def test_an_event_needs_a_title_and_a_start_that_is_not_long_past(calendar):
    start = (datetime.now(UTC) - timedelta(hours=5)).isoformat()
    assert "has passed" in calendar.refusal("book_event", title="A", start=start, duration_minutes=360)
    assert "blank" in calendar.refusal("book_event", title=" ", start=f"{MONDAY}T10:00", duration_minutes=30)


def test_an_event_that_may_not_be_deleted_is_marked_as_cancelled(calendar):
    with meanwhile(calendar, lambda: calendar.put("first", "DTSTART:20470325T093000Z\nDURATION:PT1H"), ["DELETE"]):
        assert "nothing was changed" in calendar.refusal(
            "book_event", title="Late", start=f"{MONDAY}T10:00", duration_minutes=60
        )
        for _ in range(2):
            booked = calendar.book("Visit", "14:00")
            assert not booked["was_already_booked"]
            calendar.call("cancel_event", id=booked["event"]["id"], title="Visit")
    assert [event["title"] for event in calendar.events()] == ["first"]


def test_an_old_series_is_never_missed(calendar):
    calendar.put("rounds", "DTSTART:20100104T090000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY")
    calendar.put("over", "DTSTART:20100104T120000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY;COUNT=3\nEXRULE:FREQ=WEEKLY")
    free = calendar.call("find_free_time", **{"from": MONDAY})["found"]
    assert [(one["start"][11:16], one["end"][11:16]) for one in free] == [("09:00", "10:00"), ("11:00", "17:00")]
    assert "overlaps" in calendar.refusal("book_event", title="Late", start=f"{MONDAY}T10:00", duration_minutes=60)
