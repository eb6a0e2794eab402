"""Installing a weather record, from files and from a stand-in archive on this machine."""

import json
import random
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

import pandas as pd
import pytest

from course_assets.krems_permutation import load_record
from ficourse.weather import install, published
from ficourse.weather.parsing import parse
from ficourse.weather.practice import simulate
from support import FULL, KREMS, REPOSITORY, SHARED_DATA, execute, needs_shared_data, text_of

VIENNA = SHARED_DATA / "wien_hohe_warte_2023.csv"


def installed(course):
    return (course.root / "source" / KREMS / "weather.csv").read_text()


def simulated_2024():
    """Not Krems: the practice days under 2024's dates, to be served where Krems is asked for."""
    return pd.concat([simulate(), simulate()[:1]]).set_axis(pd.date_range("2024-01-01", "2024-12-31", name="time"))


def reply(weather, station=3805):
    parameters = {name: {"data": [None if pd.isna(x) else x for x in weather[name]]} for name in weather.columns[::-1]}
    stamps = [f"{day:%Y-%m-%d}T00:00+00:00" for day in weather.index]
    return json.dumps(
        {"timestamps": stamps, "features": [{"properties": {"parameters": parameters, "station": station}}]}
    )


@pytest.fixture
def archive(monkeypatch):
    class Archive(BaseHTTPRequestHandler):
        status, body, delay, queries = 200, reply(simulated_2024()), 0, []

        def do_GET(self):
            self.queries.append(parse_qs(urlparse(self.path).query))
            time.sleep(self.delay)
            self.send_response(self.status)
            self.send_header("ratelimit-reset", "42")
            self.end_headers()
            self.wfile.write(self.body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Archive) as server:
        # A reply to a client that has timed out fails, and would be reported in some later test's output.
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("FICOURSE_WEATHER_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("FICOURSE_WEATHER_TIMEOUT", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("FICOURSE_OFFLINE")
        yield Archive
        server.shutdown()


def test_other_numbers_served_as_krems_are_caught_and_graded_on_their_own(course, archive):
    said = course.ficourse("release")
    (query,) = archive.queries
    assert (query["station_ids"], query["start"], query["end"]) == (["3805"], ["2024-01-01"], ["2024-12-31"])
    assert "does not give the published figures" in said and "(published: 147.21)" in said
    assert installed(course).startswith("# Station 3805, 2024\n") and f"scores {FULL} of {FULL}" in said


def test_a_download_that_gives_every_registered_figure_is_accepted(course, archive, monkeypatch):
    monkeypatch.setattr(published, "FIGURES", published.figures(simulated_2024()))
    assert "gives every published figure" in course.ficourse("weather")
    for name, value in list(published.FIGURES.items()):
        monkeypatch.setitem(published.FIGURES, name, "another value")
        assert f"{name} is {value}" in course.ficourse("weather")
        monkeypatch.setitem(published.FIGURES, name, value)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"delay": 1.5}, "timed out"),
        ({"status": 429}, "42 seconds"),
        ({"status": 403, "body": '{"detail": "unknown station"}'}, "unknown station"),
        ({"body": reply(simulated_2024())[:5000]}, "not a whole GeoSphere reply"),
        ({"body": "<html>Sign in</html>"}, "GeoSphere CSV or JSON"),
        ({"body": reply(simulated_2024().drop(columns="so_h"))}, "no column so_h"),
        ({"body": reply(simulated_2024().drop(pd.Timestamp("2024-05-05")))}, "gap at 2024-05-05"),
        (
            {"body": reply(simulated_2024().assign(rr=lambda days: days["rr"].shift(1)))},
            "rr has no value on 2024-01-01",
        ),
        ({"body": reply(simulated_2024()).replace('"data": [', '"data": [1, ', 1)}, "one value for each day"),
        ({"body": reply(simulated_2024(), station=105)}, "another station"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_download_says_why_and_changes_nothing(course, archive, fault, message):
    before = installed(course)
    for name, value in fault.items():
        setattr(archive, name, value)
    said = course.ficourse("weather", fails=True)
    assert message in said and said.count("\n") == 1 and installed(course) == before


def test_release_never_falls_back_to_simulated_weather(course):
    said = course.ficourse("release", fails=True)
    assert "ficourse weather FILE" in said and "--practice" in said and "Released" not in said


def test_the_record_is_not_swapped_once_there_are_submissions(course, archive):
    course.submit("all_right", course.solved())
    before = installed(course)
    for command in ("weather", "release"):
        assert "--replace" in course.ficourse(command, fails=True) and installed(course) == before
    course.ficourse("weather", "--replace")
    assert installed(course) != before


def test_the_practice_record_stays_simulated_when_installed_as_a_file(course):
    assert "simulated" in course.ficourse("weather", course.root / "release" / KREMS / "weather.csv")


def test_spreadsheet_spellings_give_the_same_record():
    for seed in range(60):
        rng = random.Random(seed)
        clean = simulate()[(start := rng.randrange(250)) : start + 100] if seed % 2 else simulate()
        separator, decimal = rng.choice([(",", "."), (";", ","), (";", "."), ("\t", ",")])
        spelling = rng.choice(
            [
                "%Y-%m-%dT00:00+00:00",
                "%d.%m.%Y",
                "%m/%d/%Y",
                "%d/%m/%y",
                "%d-%b-%Y",
                "%Y/%m/%d 00:00",
                "%Y%m%d",
                "%Y-%m-%dT00:00+01:00",
            ]
        )
        table = clean.sample(frac=1, axis=1, random_state=seed)[:: rng.choice([1, -1])].assign(station=7, rr_flag=10)
        table = table.rename(columns=rng.choice([str.upper, str.title, " {} ".format]))
        lines = table.to_csv(sep=separator, decimal=decimal, date_format=spelling).splitlines()
        for _ in range(3):
            lines.insert(rng.randrange(len(lines)), rng.choice(["", separator * 8]))
        text = rng.choice(["", "\ufeff", "Weather, my station\n"]) + rng.choice(["\n", "\r\n", "\r"]).join(lines)
        assert parse(text).weather.to_csv() == clean.to_csv(), seed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("2001-03-01", "2001-02-28"), "2001-02-28 occurs twice"),
        (lambda text: text.replace("2001-03-01", "2001-13-01"), "'2001-13-01' is not a date"),
        (lambda text: text.replace("2001-03-01,", "2001-03-01,9"), "tlmax on 2001-03-01"),
        (lambda text: text.replace(".", ","), "more values than the header"),
        (lambda text: text[:2000].rpartition("\n")[0], "at least 90"),
        (lambda text: text.encode("utf-16").decode("latin-1"), "CSV UTF-8"),
        (lambda text: "", "GeoSphere CSV or JSON"),
        (lambda text: "[" * 100_000, "not a whole GeoSphere reply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(released, tmp_path, change, message):
    (tmp_path / "days.csv").write_text(change(simulate().to_csv()), encoding="latin-1")
    assert message in released.ficourse("weather", tmp_path / "days.csv", fails=True)


def test_a_short_record_without_june_works(course, tmp_path):
    simulate()[:90].to_csv(tmp_path / "spring.csv")
    course.ficourse("weather", tmp_path / "spring.csv")
    course.submit("all_right", course.solved())
    assert float(course.grade()["all_right"]["automatic"]) == FULL
    assert course.feedback("all_right").count("<img") == 3


@needs_shared_data
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("api_salzburg.json", ["no value on"]),
        ("api_jenbach.csv", ["so_h has no value on", ", "]),
        ("hub_export_weissensee.csv", ["no column p_mittel"]),
    ],
)
def test_real_files_that_cannot_serve_are_refused(released, name, words):
    said = released.ficourse("weather", SHARED_DATA / name, fails=True)
    assert all(word in said for word in words)


@needs_shared_data
def test_on_vienna_the_notebook_gives_the_known_figures(course):
    course.ficourse("weather", VIENNA)
    assert "runs on: Own station, 2023" in course.ficourse("release")
    notebook = course.solved()
    notebook["cells"][-2]["source"] = "print(f'{loss:.4f} {y.var():.4f}')"
    text = " ".join(text_of(execute(notebook, course.root / "release" / KREMS)).split())
    assert (
        "363 rows, 12 features" in text
        and "8.1534 81.8448" in text
        and "Own station, 2023: 129.78 (tlmax today)" in text
    )
    rows = [line.replace("|", " ").split() for line in (SHARED_DATA / "README.md").read_text().splitlines()]
    table = [row for row in rows if len(row) == 5 and row[0] in simulate().columns]
    assert len(table) == 6
    for name, *values in table:
        assert (
            "{} today {} {} ".format(name, *values[:2]) in text
            and "{} day before {} {}".format(name, *values[2:]) in text
        )


@needs_shared_data
def test_the_published_figure_branch_passes_and_fails_as_it_should(course):
    course.ficourse("weather", VIENNA)
    course.edit_source('"Krems 2024": 147.21', '"Own station, 2023": 129.78')
    assert f"scores {FULL} of {FULL}" in course.nbgrader("generate_assignment", KREMS)
    course.edit_source("129.78", "129.79")
    assert "published_protocol.published_score" in course.nbgrader("generate_assignment", KREMS, fails=True)


def test_the_installed_krems_record_gives_the_published_figures(course):
    path = REPOSITORY / "source" / KREMS / "weather.csv"
    record = load_record(path)
    if record.name != published.KREMS:
        assert record.name != install.PRACTICE or path.read_text() == install.practice_record().to_csv()
        pytest.skip("Krems 2024 is not installed, so 147.21 has not been seen; `ficourse weather` installs it")
    assert published.figures(record.weather) == published.FIGURES
    shutil.copy(path, course.root / "source" / KREMS)
    course.ficourse("release")
    assert "Krems 2024: 147.21" in text_of(execute(course.solved(), course.root / "release" / KREMS))
