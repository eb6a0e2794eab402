"""A download goes in, and a sheet, feedback and a report come out."""

import csv
import io
import random
import zipfile

import pytest

from ficourse.files import folder_digest
from ficourse.lms import downloads
from ficourse.lms.origins import Origin
from ficourse.lms.sheets import parse_sheet
from support import CARS, FULL, KREMS, as_bytes, needs_confinement, read_csv

pytestmark = needs_confinement
NAMES = [
    "Same Name",
    "Same Name",
    "Ümläut Ácçent",
    "名前 の例",
    "Имя Пример",
    "O'Quote-Dash",
    *(f"Sample {n}" for n in range(6, 30)),
]
UNREADABLE, UNMARKED, ABSENT = 7, 8, 30


def hand_in(course, number):
    """A notebook and the automatic points that it earns."""
    wrong = [{}, {"twin_choice": "twin_choice = 'b'"}, {"fit_linear": "", "twin_choice": "twin_choice = 'b'"}][
        number % 3
    ]
    return b"{" if number == UNREADABLE else as_bytes(course.solved(**wrong)), FULL - [0, 2, 5][number % 3]


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return path


def to_csv(rows, **style):
    csv.writer(text := io.StringIO(), **style).writerows(rows)
    return text.getvalue()


def prefix(platform, number, name, attempt=2):
    return {
        "canvas": f"{''.join(filter(str.isalnum, name.lower()))}_{'LATE_' * (number == 4)}{100 + number}_{attempt}0{number:02}_",
        "moodle": f"{name}_{100 + number}_assignsubmission_file{['/', '_/', '_'][number % 3]}",
        "blackboard": f"Week_1 Lab_user_{100 + number}_attempt_2027-03-0{attempt}-10-00-00_",
        "folder": f"class/user_{100 + number}{['/', '_'][number % 2]}",
    }[platform]


def sheet_rows(platform):
    people = list(enumerate([*NAMES, "Handed Nothing In"]))
    if platform == "canvas":
        head = [["Student", "ID", "SIS Login ID", "Section", "Quiz (5)", "Krems permutation (77)", "Current Score"]]
        head += [
            ["", "", "", "", "", "Manual Posting", ""],
            ["    Points Possible", "", "", "", "5.00", "10.00", "(read only)"],
        ]
        return head + [[name, str(100 + n), f"00{n}", "A, B", "4.00", "EX" * (n == 9), "80"] for n, name in people]
    head = [
        [
            "Identifier",
            "Full name",
            "Status",
            "Grade",
            "Maximum Grade",
            "Last modified (submission)",
            "Last modified (grade)",
        ]
    ]
    return head + [
        [f"Participant {100 + n}", name, "Submitted", "", "100.00", f"Tuesday, 2 March 2027, {1 + (n == 4)}:30 PM", "-"]
        for n, name in people
    ]


@pytest.mark.parametrize("platform", ["canvas", "moodle", "blackboard", "folder"])
def test_a_round_trip_of_thirty(course, tmp_path, platform):
    members = {prefix(platform, n, name) + f"{KREMS}.ipynb": hand_in(course, n)[0] for n, name in enumerate(NAMES)}
    members |= {"__MACOSX/._x.ipynb": "junk", ".DS_Store": "junk", "notes.txt": "stray", "../escape.ipynb": "{}"}
    if platform in ("canvas", "blackboard"):
        members[prefix(platform, 0, NAMES[0], attempt=1) + f"{KREMS}.ipynb"] = course.solved(standardize="older")
    if platform == "blackboard":
        members[prefix(platform, 0, NAMES[0])[:-1] + ".txt"] = "receipt"
    options = ["--from", write_zip(tmp_path / "download.zip", members)]
    if platform in ("canvas", "moodle"):
        (tmp_path / "sheet.csv").write_text(to_csv(sheet_rows(platform)), encoding="utf-8")
        options += ["--sheet", tmp_path / "sheet.csv"]
    course.configure("c.Grading.timezone = 'Europe/Vienna'", "c.LatePolicy.percent_per_day = 50")
    course.nbgrader("db", "assignment", "add", KREMS, "--duedate", "2027-03-02 14:00 Europe/Vienna")

    ids = {int(student[-3:]) - 100: student for student in course.grade(KREMS, *options)}
    assert "notes.txt" in course.said and "escape.ipynb" in course.said and "MACOSX" not in course.said
    assert not list(course.root.parent.rglob("escape.ipynb"))
    for number in set(range(30)) - {UNREADABLE, UNMARKED}:
        course.mark(ids[number], 3)
    before = [folder_digest(course.root / name) for name in ("submitted", "imports", "autograded")]
    rows = course.grade(KREMS, *options)
    assert "0 of them new or changed" in course.said and "Ran 0;" in course.said
    assert [folder_digest(course.root / name) for name in ("submitted", "imports", "autograded")] == before

    expected = {n: (hand_in(course, n)[1] + 3) / (2 if (platform, n) == ("moodle", 4) else 1) for n in range(30)}
    assert {n: rows[ids[n]]["score"] for n in range(30)} == {
        n: "" if n in (UNREADABLE, UNMARKED) else str(score) for n, score in expected.items()
    }
    assert f"left empty in the exports (2): {', '.join(sorted([ids[UNREADABLE], ids[UNMARKED]]))}" in course.said
    assert rows[ids[1]]["status"] == "graded"
    assert ("LATE" in rows[ids[4]]["notes"]) == (platform == "canvas")
    exports = course.root / "exports" / KREMS
    with zipfile.ZipFile(exports / "feedback.zip") as archive:
        for number, name in enumerate(NAMES):
            start = prefix(platform, number, name) if platform in ("canvas", "moodle") else f"{ids[number]}_"
            assert archive.read(f"{start}{KREMS}.html").decode() == course.feedback(ids[number])
    report = (exports / "report.html").read_text()
    assert (
        "<strong>Question B</strong>: 10 of 29 passed" in report
        and "19 got this" in report
        and ids[UNREADABLE] in report
    )

    if platform in ("canvas", "moodle"):
        assert rows[ids[ABSENT]]["status"] == "missing"
        wanted, (column, maximum) = sheet_rows(platform), {"canvas": (5, 10), "moodle": (3, 100)}[platform]
        for number, row in enumerate(wanted[-31:]):
            if number not in (UNREADABLE, UNMARKED, ABSENT) and not row[column]:
                row[column] = f"{expected[number] / 30 * maximum:.2f}"
        assert (exports / f"{platform}.csv").read_bytes() == to_csv(wanted).encode()
        (tmp_path / "other.csv").write_text(to_csv(wanted).replace(",1", ",7").replace("pant 1", "pant 7"))
        assert "this class's sheet" in course.ficourse("grade", KREMS, "--sheet", tmp_path / "other.csv", fails=True)
        (tmp_path / "older.csv").write_text(to_csv(sheet_rows(platform)).replace("2:30 PM", "1:30 PM"))
        assert course.grade(KREMS, "--sheet", tmp_path / "older.csv") == rows
        course.grade(KREMS, "--auto-only")
        filled = [list(row.values())[column] for row in read_csv(exports / f"{platform}.csv")][-31:]
        assert filled[UNMARKED] == f"{hand_in(course, UNMARKED)[1] / FULL * maximum:.2f}" and filled[UNREADABLE] == ""


def test_a_newer_submission_keeps_the_older_and_an_old_download_does_not_undo_it(course, tmp_path):
    member = f"Twice Over_5_assignsubmission_file/{KREMS}.ipynb"
    first = write_zip(tmp_path / "first.zip", {member: course.blank()})
    second = write_zip(
        tmp_path / "second.zip",
        {member: course.solved(), member.replace(f"{KREMS}.ipynb", "timestamp.txt"): "2000-01-01"},
    )
    assert [course.grade(KREMS, "--from", path)["Twice_Over_5"]["automatic"] for path in (first, second, first)] == [
        "0.0",
        "27.0",
        "27.0",
    ]
    assert "earlier version" in course.said and not list(course.root.glob("submitted/*/*/timestamp.txt"))
    assert {path.read_bytes() for path in course.root.glob("imports/*/*/*/*.ipynb")} == {
        as_bytes(course.blank()),
        as_bytes(course.solved()),
    }
    assert "named for car_gini" in course.ficourse(
        "grade", KREMS, "--from", write_zip(tmp_path / "other.zip", {member.replace(KREMS, CARS): "{}"}), fails=True
    )
    assert course.grade(KREMS, "--from", first, "--force")["Twice_Over_5"]["automatic"] == "0.0"


@pytest.mark.parametrize(
    ("names", "platform", "students"),
    [
        (["LATE_anon_a1B2c_55_x.ipynb", "anon_Zz9yx_56_x.ipynb"], "Canvas", ["anon-a1B2c", "anon-Zz9yx"]),
        (["out/name_7_70_car_gini.ipynb", "out/name_7_71_car_gini-1.ipynb"], "Canvas", ["7"]),
        (["Lab 2_ab12_attempt_2027-01-02-10-00-00_x.ipynb"], "Blackboard", ["ab12"]),
        (["lab_1_2_first.ipynb", "lab_1_2_second.ipynb"], "folder", ["lab_1_2_first", "lab_1_2_second"]),
        (["first/lab_1_2_x.ipynb", "second/lab_1_3_x.ipynb"], "folder", ["first", "second"]),
        (["only/car_gini/car_gini.ipynb", "only/car_gini/car.csv"], "folder", ["only"]),
        (
            ["all/first.ipynb", "all/car_gini - second.ipynb", "all/third.zip", "all/car_gini (1).ipynb"],
            "folder",
            ["first", "second", "third"],
        ),
    ],
)
def test_downloads_are_told_apart(tmp_path, names, platform, students):
    with downloads.open_download(write_zip(tmp_path / "d.zip", dict.fromkeys(names, "{}")), [CARS]) as download:
        assert (download.platform, list(download.students)) == (platform, students)


def test_a_download_with_nothing_in_it_or_too_much_is_refused(course, tmp_path, monkeypatch):
    (tmp_path / "broken.zip").write_text("PK")
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_MB", 1)
    for path, message in {
        write_zip(tmp_path / "stray.zip", {"readme.txt": "x"}): "No submission was found",
        write_zip(tmp_path / "large.zip", {"a.ipynb": bytes(2**21)}): "past the limit",
        tmp_path / "broken.zip": "not a whole zip",
        tmp_path / "absent.zip": "does not exist",
    }.items():
        assert message in course.ficourse("grade", KREMS, "--from", path, fails=True)
    assert "no submissions" in course.ficourse("grade", KREMS, fails=True) and not (course.root / "submitted").exists()


@pytest.mark.parametrize("platform", ["canvas", "moodle"])
def test_a_resaved_sheet_changes_only_in_its_grade(platform):
    for seed in range(40):
        rng, rows = random.Random(seed), sheet_rows(platform)
        delimiter, comma = rng.choice([(",", False), (";", True), (";", False), ("\t", True)])
        rows = [[text.replace(".00", ",00") if comma else text for text in row] for row in rows]
        rows[0] = [rng.choice([str.upper, str.lower, " {}".format])(title) for title in rows[0]]
        if platform == "moodle" and seed % 2:
            rows[0] = [
                "ID",
                "Vollständiger Name",
                "Status",
                "Bewertung",
                "Bestwertung",
                "Zuletzt geändert (Abgabe)",
                "Zuletzt",
            ]
            rows[1:] = [[row[0].replace("Participant ", "Teilnehmer/in"), *row[1:]] for row in rows[1:]]
        rows.insert(rng.randrange(len(rows)), [""] * 7)
        rows = rng.choice([[], [["Grades, spring"]]]) + rows
        encoding, style = (
            rng.choice(["utf-8", "utf-8-sig", "cp1252"]),
            {"delimiter": delimiter, "lineterminator": rng.choice(["\n", "\r\n"])},
        )
        sheet = parse_sheet(to_csv(rows, **style).encode(encoding, "replace").decode("utf-8", "surrogateescape"), KREMS)
        assert sheet.fill({"one": 15}, 30, {"one": Origin(platform.title(), "102", "")})[1:] == []
        (row,) = [row for row in rows if NAMES[2] in row]
        column, grade = {"canvas": (5, "5.00"), "moodle": (3, "50.00")}[platform]
        row[column] = grade.replace(".", ",") if comma else grade
        assert sheet.table.to_bytes() == to_csv(rows, **style).encode(encoding, "replace"), seed


def test_an_unclear_column_is_asked_for():
    text = to_csv(sheet_rows("canvas")).replace("Krems permutation", "Lab 1")
    with pytest.raises(ValueError, match="--column"):
        parse_sheet(text, KREMS)
    assert parse_sheet(text, KREMS, "lab 1").grade == 5
