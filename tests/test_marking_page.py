"""The marking page in Chromium, with no network, by keyboard alone."""

import base64
import random
import re

import pytest
from playwright.sync_api import sync_playwright

from browser import CHROMIUM, launch
from lab import LAB, MODEL_ANSWER, RUBRIC, WRONG_DOUBLE, Lab, one_sandbox
from platform_models import Canvas, Student, write_csv, write_zip

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]
PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
MARKUP = "</script><script>document.title='ran'</script> <img src=x onerror=\"document.title='ran'\"> ![a](b.png) $n/N$"


@pytest.fixture(scope="module")
def chromium():
    with one_sandbox(), sync_playwright() as playwright:
        yield launch(playwright)


class Marker:
    """One person at their own browser."""

    def __init__(self, chromium, path, **options):
        self.context = chromium.new_context(offline=True, viewport={"width": 1280, "height": 720}, **options)
        self.path, self.requests, self.errors, self.presses = path, [], [], 0
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.open()

    def open(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.goto(self.path.as_uri())

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.presses += len(keys)

    def sees(self, name):
        return self.page.evaluate("name => document.getElementById(name).innerText", name)

    def save(self, path):
        with self.page.expect_download() as download:
            self.page.keyboard.press("s")
        download.value.save_as(path)
        assert not self.errors and {url for url in self.requests if not url.startswith("blob:")} == {self.path.as_uri()}
        return path


def keys_for(shares):
    keys = [{1: "123", 0.5: "qwe"}[share][index] for index, share in enumerate(shares) if share]
    return [*(keys or ["0"]), "Enter"]


def test_two_markers_mark_sixty_answers(chromium, tmp_path):
    lab, rng = Lab.create(tmp_path / "course"), random.Random(12)
    students = [Student(1000 + number, "Sample", f"Number{number}", f"sample{number}") for number in range(60)]
    canvas = Canvas(students)
    earned = {student.number: rng.choices([0, 0.5, 1], k=3) for student in students}

    def download(name, replies):
        files = {
            canvas.hand_in(student, attachment, "lab.ipynb"): lab.notebook(reply=f"Reply {attachment} on the median.")
            for student, attachment in replies
        }
        return write_zip(tmp_path / name, files)

    def mark(marker, count):
        for _ in range(count):
            before = marker.presses
            marker.press(*keys_for(earned[int(re.search(r"\d+", marker.sees("work"))[0])]))
            assert marker.presses - before <= 4

    sheet = write_csv(tmp_path / "canvas.csv", canvas.export())
    everyone = download("all.zip", [(student, student.number) for student in students])
    lab.run("--from", everyone, "--sheet", sheet, "--column", Canvas.OURS, "--markers", "2")
    ids = {row["name"]: student for student, row in lab.grades(LAB).items()}
    one = Marker(chromium, lab.exports / "marking-1.html")
    two = Marker(chromium, lab.exports / "marking-2.html", color_scheme="dark")
    assert "sample" not in one.page.content().lower() and one.sees("left") == two.sees("left") == "30 left"
    assert MODEL_ANSWER in one.sees("model") and "Why is it robust?" in one.sees("question")
    assert one.page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('section')].every(e => e.scrollHeight <= e.clientHeight)"
    ), "nothing needs scrolling"

    resubmitter = students[int(re.search(r"\d+", one.sees("work"))[0]) - 1000]
    mark(one, 15)
    one.page.reload()
    assert one.sees("left") == "15 left"
    mark(one, 15)
    mark(two, 15)
    # The pages are written afresh under the second marker, who has closed the tab.
    two.page.close()
    lab.run("--from", download("again.zip", [(resubmitter, 5000)]))
    two.open()
    mark(two, 15)
    assert one.sees("left") == two.sees("left") == "Nothing left"
    print(f"{(one.presses + two.presses) / 60:.2f} key presses for each answer")

    files = [one.save(tmp_path / "one.json"), two.save(tmp_path / "two.json")]
    assert lab.run("--marks", *files)[ids[resubmitter.name]] == ""
    assert "took 59" in lab.said and "Not applied (1)" in lab.said
    one.page.reload()
    assert one.sees("left") == "1 left" and "has changed since you marked it" in one.sees("notes")
    earned[resubmitter.number] = earned[5000] = [1, 0.5, 0]
    mark(one, 1)
    lab.run("--marks", one.save(tmp_path / "one again.json"), files[1])
    assert "took 1;" in lab.said and "Not applied" not in lab.said

    canvas.import_sheet((lab.exports / "canvas.csv").read_bytes())
    received = canvas.reupload(lab.exports / "feedback.zip")
    words = {0: "Not earned", 0.5: "Half earned", 1: "Earned"}
    for student in students:
        shares = earned[student.number]
        assert float(canvas.grades[student.number, Canvas.OURS]) == round((6 + sum(shares)) * 10 / 9, 2)
        told, notebook = lab.told(ids[student.name]), received[student.number]["lab.ipynb"].decode()
        assert f"Score: {6 + sum(shares):g} / 9" in told and f"Score: {6 + sum(shares):g} / 9" in notebook
        assert all(
            f"{words[share]} {share:g} / 1{text[:20]}" in told for share, text in zip(shares, RUBRIC, strict=True)
        )


def test_groups_comments_files_and_marks_with_no_rubric(chromium, tmp_path):
    lab = Lab.create(tmp_path / "course", with_rubric=False, with_task=True)
    for student in ("adds", "adds_too", "adds_as_well"):
        lab.hand_in(student, double=WRONG_DOUBLE, reply=MARKUP, last="explored = True")
    lab.hand_in("photograph", reply=None)
    lab.submit("photograph", base64.b64decode(PICTURE), LAB, "reply.png")
    lab.run("--names")
    marker = Marker(chromium, lab.exports / "marking.html")

    def go_to(student):
        while f"· {student}\n" not in marker.sees("place") + "\n":
            marker.press("ArrowDown" if "Group" in marker.sees("place") else "Enter")

    go_to("adds")
    assert "</script><script>document.title" in marker.sees("work") and marker.page.locator("#work math").count() == 1
    marker.press(*"25", "Enter")
    assert "from 0 to 3" in marker.sees("message") and marker.sees("state") == "not marked yet"
    marker.press("Backspace", *",5", "c", *"Say why.", "Enter", "Enter")
    go_to("adds_too")
    marker.press("a", "c", "ArrowDown", "Enter", "Enter")
    go_to("adds_as_well")
    marker.press("p", "Enter")
    assert "photograph" in marker.sees("place") and "reply.png" in marker.sees("notes")
    assert marker.page.evaluate("document.querySelector('#files img').decode().then(() => true)")
    marker.press("1", "l", "Enter")

    assert "data of your own" in marker.sees("question")
    for _ in range(4):
        marker.press("4" if "explored = True" in marker.sees("work") else "0", "Enter")
    assert marker.sees("left") == "Nothing left"

    marker.press("n")
    assert "x + 2" in marker.sees("work") and "4711" in marker.sees("diagnosis") and "4713" in marker.sees("diagnosis")
    marker.press("1", "c", *"Multiply.", "Enter")
    go_to("adds_too")
    marker.press("g", *"1.5", "Enter", "c", *"Try a negative x.", "Enter")
    assert marker.page.title() != "ran"

    scores = lab.run("--marks", marker.save(tmp_path / "marks.json"))
    assert scores == {"adds": "10.5", "adds_as_well": "11.0", "adds_too": "11.5", "photograph": "7.0"}
    assert {lab.in_gradebook(student)[1] for student in scores} == {"Say why."}
    assert lab.in_gradebook("adds", "test_double", "double") == (1, "Multiply.\n\nTry a negative x.")
    assert "4711" not in lab.feedback("adds", LAB)

    marker.page.set_viewport_size({"width": 360, "height": 700})
    for path in (lab.exports / "report.html", lab.root / "feedback/adds/lab/lab.html"):
        marker.page.goto(path.as_uri())
        assert marker.page.evaluate("document.documentElement.scrollWidth") <= 360 and marker.page.title() != "ran"
