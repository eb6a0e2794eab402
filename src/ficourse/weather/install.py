"""Name a record for what it is, and put it beside the lesson."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..course import Course
from ..errors import CourseError
from ..files import read_text, write_whole
from . import published
from .download import download
from .parsing import Observations, parse
from .practice import simulate

LESSON = "krems_permutation"
PRACTICE = "Practice record (simulated)"
CREDIT = "Data source: GeoSphere Austria - https://data.hub.geosphere.at (CC BY 4.0)"


@dataclass
class Record:
    name: str
    credit: str
    weather: pd.DataFrame
    remarks: list[str] = field(default_factory=list)

    def to_csv(self) -> str:
        return f"# {self.name}\n# {self.credit}\n" + self.weather.to_csv(lineterminator="\n")


def practice_record() -> Record:
    return Record(PRACTICE, "Made by a random generator. These are not observations of any place.", simulate())


def record_from_file(path: Path) -> Record:
    text = read_text(path)
    try:
        observations = parse(text)
    except CourseError as error:
        raise CourseError(f"{path.name} was not installed: {error}.") from None
    practice = practice_record()
    return (
        practice
        if practice.to_csv().endswith(observations.weather.to_csv(lineterminator="\n"))
        else _named(observations)
    )


def record_from_archive() -> Record:
    try:
        observations = parse(download())
        if not _is_published_year(observations.weather) or observations.station not in (
            "",
            published.STATION,
        ):
            raise CourseError("the reply is for another station or other days")
    except CourseError as error:
        raise CourseError(
            f"{published.KREMS} was not downloaded: {error}. Try again later, install a file with "
            "`ficourse weather FILE`, or choose simulated weather with `ficourse release --practice`."
        ) from None
    return _named(Observations(observations.weather, published.STATION))


def _is_published_year(weather: pd.DataFrame) -> bool:
    return [f"{day:%Y-%m-%d}" for day in weather.index[[0, -1]]] == [
        f"{published.YEAR}-01-01",
        f"{published.YEAR}-12-31",
    ]


def _named(observations: Observations) -> Record:
    """Only a record that gives every published figure is called Krems 2024, and so held to 147.21."""
    weather, station = observations.weather, observations.station
    differences = published.differences(weather) if _is_published_year(weather) else ["the days differ"]
    if not differences:
        return Record(published.KREMS, CREDIT, weather, ["It gives every published figure."])
    first, last = weather.index[[0, -1]].year
    name = f"{f'Station {station}' if station else 'Own station'}, {first}" + (f" to {last}" if last != first else "")
    remarks = []
    if station == published.STATION and _is_published_year(weather):
        remarks = [
            f"It does not give the published figures of {published.KREMS}: {'; '.join(differences)}.",
            "The archive revises values. Answers will be graded against this record's own figures.",
        ]
    return Record(name, CREDIT, weather, remarks)


def _path(course: Course) -> Path:
    return course.folder("source", LESSON) / "weather.csv"


def installed_name(course: Course) -> str:
    path = _path(course)
    return path.read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ") if path.exists() else ""


def install(course: Course, record: Record, replace: bool = False) -> None:
    path, text = _path(course), record.to_csv()
    changes = path.exists() and path.read_text(encoding="utf-8") != text
    if changes and not replace and course.has_submissions(LESSON):
        raise CourseError(
            f"Students have submitted work on {installed_name(course)}; to change the record all the same, "
            "run `ficourse weather` with --replace."
        )
    write_whole(path, text)
