"""A weather record from the archive, a file or the simulator, named and credited for what it is."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..errors import CourseError
from ..files import read_text
from . import published
from .download import download
from .parsing import Observations, parse
from .practice import simulate

PRACTICE = "Practice record (simulated)"
PRACTICE_CREDIT = "Made by a random generator. These are not observations of any place."
GEOSPHERE_CREDIT = "Data source: GeoSphere Austria - https://data.hub.geosphere.at (CC BY 4.0)"
NO_CREDIT = "Data source: supplied by the course's instructor"
# A name has to fit under a figure's title.
LONGEST_NAME, LONGEST_CREDIT = 60, 500


@dataclass
class Record:
    name: str
    credit: str
    weather: pd.DataFrame
    remarks: list[str] = field(default_factory=list)

    def to_csv(self) -> str:
        return f"# {self.name}\n# {self.credit}\n" + self.weather.to_csv(lineterminator="\n")


@dataclass
class RecordFile:
    """The three parts of a text that `Record.to_csv` wrote. Any other text has no name and no credit."""

    name: str = ""
    credit: str = ""
    days: str = ""

    @classmethod
    def of(cls, text: str) -> "RecordFile":
        match text.splitlines():
            case [name, credit, *days] if name.startswith("# ") and credit.startswith("# "):
                return cls(name.removeprefix("# "), credit.removeprefix("# "), "\n".join(days))
        return cls()


def practice_record() -> Record:
    return Record(PRACTICE, PRACTICE_CREDIT, simulate())


def record_from_archive() -> Record:
    try:
        observations = parse(download())
        if not _is_published_year(observations.weather) or observations.station not in ("", published.STATION):
            raise CourseError("the reply is for another station or other days")
    except CourseError as error:
        raise CourseError(
            f"{published.KREMS} was not downloaded: {error}. Try again later, install a file with "
            "`ficourse weather FILE`, or choose simulated weather with `ficourse release --practice`."
        ) from None
    return _observed(Observations(observations.weather, published.STATION, from_geosphere=True))


def record_from_file(path: Path, name: str = "", credit: str = "") -> Record:
    name, credit = _one_line(name, "--name", LONGEST_NAME), _one_line(credit, "--credit", LONGEST_CREDIT)
    text = read_text(path)
    try:
        observations = parse(text)
    except CourseError as error:
        raise CourseError(f"{path.name} was not installed: {error}.") from None
    if PRACTICE_CREDIT in text or observations.weather.equals(simulate()):
        return Record(PRACTICE, PRACTICE_CREDIT, observations.weather, ["Simulated weather always keeps this name."])
    # A record that a course has installed has lost the archive's layout, and still owes the credit.
    observations.from_geosphere |= GEOSPHERE_CREDIT in text
    return _observed(observations, name, credit)


def _one_line(text: str, option: str, longest: int) -> str:
    line = " ".join(text.split())
    if len(line) > longest:
        raise CourseError(f"{option} may have {longest} characters, and this one has {len(line)}; shorten it.")
    return line


def _is_published_year(weather: pd.DataFrame) -> bool:
    first, last = (f"{day:%Y-%m-%d}" for day in weather.index[[0, -1]])
    return first == f"{published.YEAR}-01-01" and last == f"{published.YEAR}-12-31"


def _observed(observations: Observations, name: str = "", credit: str = "") -> Record:
    """Only a record that gives every published figure is called Krems 2024, and so held to 147.21."""
    weather = observations.weather
    differences = published.differences(weather) if _is_published_year(weather) else ["it covers other days"]
    if not differences:
        return Record(published.KREMS, GEOSPHERE_CREDIT, weather, ["It gives every published figure."])
    mismatch = f"It does not give the published figures of {published.KREMS}: {'; '.join(differences)}."
    if name.casefold() == published.KREMS.casefold():
        raise CourseError(f"The record was not installed. {mismatch} Give it another --name.")
    if name.casefold() == PRACTICE.casefold():
        raise CourseError(f"Only simulated weather is called {PRACTICE}; give the record another --name.")
    remarks = []
    if observations.station == published.STATION and _is_published_year(weather):
        remarks += [mismatch, "The archive revises values. Answers will be graded against this record's own figures."]
    if not credit and observations.from_geosphere:
        credit = GEOSPHERE_CREDIT
    if not credit:
        credit = NO_CREDIT
        remarks.append("The file does not say whose data it is. To credit its source, add --credit TEXT.")
    return Record(name or _default_name(observations), credit, weather, remarks)


def _default_name(observations: Observations) -> str:
    station = f"Station {observations.station}" if observations.station else "Own station"
    first, last = observations.weather.index[[0, -1]].year
    return f"{station}, {first}" if first == last else f"{station}, {first} to {last}"
