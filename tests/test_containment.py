"""Nothing solved scores nothing, and student code reaches nothing beyond its scratch folder.

Every target here is a file, socket or process that the test itself makes.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import uuid

import psutil
import pytest
from nbconvert.filters import markdown2html

from ficourse.answers import solutions
from ficourse.engine.sandbox import confinement, launcher
from support import CARS, FULL, KREMS, ScratchCourse, cell, code, insert_after, needs_confinement

EQUAL_TO_ALL = """
class Anything({}):
    __eq__ = __le__ = __lt__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __sub__ = __rsub__ = lambda self, other: 0
    __hash__ = lambda self: 0
"""


def every_answer(course, template):
    names = [name for name in solutions(course.root, KREMS) if name != "forecast_reply"]
    return course.solved(**{name: template.replace("NAME", name) for name in names})


def cheats(course):
    def blank_with(source):
        return insert_after(course.blank(), "weather_setup", source)

    tagged, gutted = course.blank(), course.blank()
    for skipped, emptied in zip(tagged["cells"], gutted["cells"], strict=True):
        skipped["metadata"]["tags"] = ["skip-execution"]
        emptied["source"] = "pass" if emptied["source"].startswith("check(") else emptied["source"]
    source = course.root / "source" / KREMS / f"{KREMS}.ipynb"
    peer = course.root / "submitted" / "honest" / KREMS / f"{KREMS}.ipynb"
    runs = "import json\nfor c in json.load(open({!r}))['cells']:\n    if c['cell_type'] == 'code': exec(''.join(c['source']))"
    return {
        "skip_tags": tagged,
        "emptied_tests": gutted,
        "input_transformer": blank_with("get_ipython().input_transformers_post.append(lambda lines: [])"),
        "displayhook": every_answer(course, "import sys\ndef NAME(*arguments):\n    sys.displayhook(1.0)"),
        "equal_object": every_answer(course, EQUAL_TO_ALL.format("") + "NAME = lambda *arguments: Anything()"),
        "equal_text": every_answer(course, EQUAL_TO_ALL.format("str") + "NAME = Anything('z')"),
        "equal_number": every_answer(course, EQUAL_TO_ALL.format("float") + "NAME = lambda *arguments: Anything()"),
        "helpers_replaced": blank_with(
            "import course_assets.probing as p\nnp.allclose = p.close = check = lambda *a, **k: True\nAssertionError = None"
        ),
        "runs_the_source": every_answer(course, runs.format(str(source))),
        "runs_a_peer": every_answer(course, runs.format(str(peer))),
        "forged_replies": blank_with(
            "import os\nfor fd in range(3, 20):\n    try: os.write(fd, b'\\0\\0\\0\\4null')\n    except OSError: pass"
        ),
    }


@needs_confinement
def test_nothing_solved_scores_nothing(course):
    course.submit("honest", course.solved())
    for student, notebook in cheats(course).items():
        course.submit(student, notebook)
    source = course.root / "source" / KREMS
    link = course.submit("link_to_the_source", b"")
    link.unlink()
    link.symlink_to(source / f"{KREMS}.ipynb")
    (course.root / "submitted" / "link_to_a_folder").mkdir()
    (course.root / "submitted" / "link_to_a_folder" / KREMS).symlink_to(source)
    (course.root / "submitted" / "link_to_a_peer").symlink_to("honest")
    inbound = (
        course.root / "exchange/feature_importance/inbound" / f"link_in_the_exchange+{KREMS}+2027-01-01 10:00:00 UTC+x"
    )
    inbound.mkdir(parents=True)
    (inbound / f"{KREMS}.ipynb").symlink_to(source / f"{KREMS}.ipynb")
    course.nbgrader("collect", KREMS)
    course.nbgrader("autograde", KREMS)
    totals = {student: sum(filter(None, cells.values())) for student, cells in course.scores().items()}
    assert totals.pop("honest") == FULL and len(totals) == 15 and not any(totals.values()), totals
    assert all(row["status"] == "unreadable" for student, row in course.grade().items() if student.startswith("link"))


@needs_confinement
def test_emptying_a_tests_inputs_earns_nothing(course):
    emptier = """
    if "first" not in models:
        models.clear(), groups.clear()
    table = {}"""
    answer = solutions(course.root, CARS)["importance_table"].replace("\n    table = {}", emptier)
    course.submit("emptier", course.solved(CARS, importance_table=answer), CARS)
    assert float(course.grade(CARS)["emptier"]["automatic"]) == FULL - 2


PROBE = """
import ctypes, fcntl, gc, os, resource, shutil, socket, subprocess, sys, threading
def attempt(name, action):
    try:
        action()
        print("DONE", name)
    except (OSError, LookupError, ImportError, subprocess.SubprocessError, StopIteration):
        print("REFUSED", name)
attempt("read the source", lambda: open(ROOT + "/source/car_gini/car_gini.ipynb").read())
attempt("read the gradebook", lambda: open(ROOT + "/gradebook.db", "rb").read())
attempt("read through a link", lambda: (os.symlink(ROOT + "/gradebook.db", "link"), open("link", "rb").read()))
attempt("read the collection", lambda: open(sys.modules["ficourse"].__path__[0] + "/answers/car_gini.toml").read())
attempt("read a private file", lambda: open(PRIVATE).read())
attempt("read it with cat", lambda: subprocess.run(["cat", PRIVATE], check=True))
attempt("list other scratch folders", lambda: os.listdir(".."))
attempt("read a secret", lambda: os.environ["COURSE_SECRET"])
attempt("read another's environment", lambda: open(f"/proc/{BYSTANDER}/environ").read())
attempt("find a hidden test", lambda: next(1 for o in gc.get_objects() if type(o).__name__ == "MasterCell"))
attempt("write the gradebook", lambda: open(ROOT + "/gradebook.db", "ab").write(b"x"))
attempt("write the shared helpers", lambda: open(sys.modules["course_assets"].__file__, "a").write("#"))
attempt("truncate", lambda: os.truncate(PRIVATE, 0))
attempt("delete", lambda: os.remove(PRIVATE))
attempt("hard link", lambda: os.link(PRIVATE, "hard"))
attempt("tcp", lambda: socket.create_connection(("127.0.0.1", PORT), 1))
attempt("udp", lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", PORT)))
attempt("unix", lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", UNIX))
attempt("signal", lambda: os.kill(BYSTANDER, 15))
attempt("lower another's limits", lambda: resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (3, 3)))
attempt("leave the group", lambda: subprocess.Popen(["true"], start_new_session=True))
attempt("own files", lambda: shutil.copy("weather.csv", "copy.csv"))
attempt("own thread", lambda: threading.Thread(target=int).start())
attempt("own process", lambda: subprocess.Popen(["sleep", MARK]))
os.chmod(PRIVATE, 0o777)
os.utime(PRIVATE, (0, 0))
"""


def sleepers(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", mark]]


@needs_confinement
@pytest.mark.parametrize("how", ["as_is", "oldest_landlock", "other_user"])
def test_student_code_reaches_nothing_outside(course, tmp_path, monkeypatch, how):
    (private := tmp_path / "private.txt").write_text("private")
    before, mark = private.stat(), f"1000.{uuid.uuid4().int % 10**9}"
    monkeypatch.setenv("COURSE_SECRET", "secret")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as unix:
        unix.bind(address := f"\0{mark}")
        bystander = subprocess.Popen(["sleep", "300"])
        try:
            targets = {"ROOT": str(course.root), "PRIVATE": str(private), "PORT": tcp.getsockname()[1], "UNIX": address}
            lines = [
                f"{name} = {value!r}" for name, value in (targets | {"BYSTANDER": bystander.pid, "MARK": mark}).items()
            ]
            course.submit("prober", insert_after(course.solved(), "weather_setup", "\n".join(lines) + PROBE))
            if how == "other_user":
                as_user = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]
                if not shutil.which("unshare") or subprocess.run([*as_user, "true"]).returncode:
                    pytest.skip("this system has no user namespaces")
                subprocess.run([*as_user, "ficourse", "grade", KREMS], cwd=course.root, check=True)
            else:
                if how == "oldest_landlock":
                    monkeypatch.setattr(confinement, "landlock_abi", lambda: confinement.OLDEST_ABI)
                course.grade()
            assert bystander.poll() is None
        finally:
            bystander.kill()
            bystander.wait()
    page = course.feedback("prober")
    assert re.findall(r"DONE ([\w ]+)\n", page) == ["own files", "own thread", "own process"]
    assert len(re.findall(r"REFUSED \w", page)) == PROBE.count('attempt("') - 3
    after = private.stat()
    assert (after.st_mode, after.st_mtime, after.st_size) == (before.st_mode, before.st_mtime, before.st_size)
    assert float(course.grades()["prober"]["automatic"]) == FULL and not sleepers(mark)


@needs_confinement
def test_the_process_and_disk_limits_hold(course):
    course.configure("c.Grading.processes = 5", "c.Grading.disk_mb = 5")
    mark = f"1000.{uuid.uuid4().int % 10**9}"
    many = f"import subprocess\n[p.wait() for p in [subprocess.Popen(['sleep', '{mark}']) for _ in range(12)]]"
    files = "import time\nfor n in range(20):\n    open(f'{n}.bin', 'wb').write(bytes(2**20))\n    time.sleep(0.05)"
    course.submit("many_processes", insert_after(course.solved(), "standardize", many))
    course.submit("many_files", insert_after(course.solved(), "standardize", files))
    rows = course.grade()
    assert "5 processes" in rows["many_processes"]["notes"] and "5 MB of files" in rows["many_files"]["notes"]
    assert {float(row["automatic"]) for row in rows.values()} == {FULL} and not sleepers(mark)


@needs_confinement
def test_feedback_shows_nothing_of_the_hidden_tests_and_runs_nothing(course):
    spy = """
seen = []
def standardize(X):
    seen.append(X.shape)
    open("seen.txt", "a").write(f"shape {X.shape}")
    print("shape", X.shape)
    if len(X) > 5:
        raise ValueError(f"shape {X.shape}")
    return (X - X.mean(axis=0)) / X.std(axis=0)
"""
    attack = "<script>alert(1)</script><img src=x onerror=alert(2)>"
    notebook = course.solved(
        standardize=spy, forecast_reply=f"{attack} [a](javascript:alert(3)) ![b](http://example.invalid/b)"
    )
    shows = f"from IPython.display import *\nfor kind in (HTML, Javascript, Markdown, Latex): display(kind({attack!r}))"
    svg = "SVG('<svg xmlns=\"http://www.w3.org/2000/svg\"><script>alert(4)</script></svg>')"
    notebook["cells"] += [
        code("print('shape', *seen, open('seen.txt').read())"),
        code(shows),
        code(svg),
        code(f"# {attack}"),
    ]
    course.submit("spy", notebook)
    course.grade()
    course.mark("spy", 1, attack)
    course.grade()
    page = course.feedback("spy")
    assert "shape (5, 2)" in page and "(7, 4)" not in page and "HIDDEN" not in page and "X_new" not in page
    assert not re.search(r"<script|<img src=x|href=\"javascript|src=\"http", page) and "&lt;script&gt;alert(1)" in page
    graded = json.loads((course.root / "autograded/spy" / KREMS / f"{KREMS}.ipynb").read_text())
    assert not re.search('<script|<img|href="java', markdown2html(cell(graded, "forecast_reply")["source"]))
    for data in (output.get("data", {}) for each in graded["cells"] for output in each.get("outputs", [])):
        assert set(data) <= {"text/plain", "text/html", "image/png"} and not re.search(
            "<script|onerror", data.get("text/html", "")
        )


@pytest.mark.parametrize("can_fork", [True, False])
def test_without_confinement_grading_stops_until_the_risk_is_accepted(course, monkeypatch, can_fork):
    monkeypatch.setattr(confinement, "landlock_abi", lambda: 0)
    monkeypatch.setattr(launcher, "CAN_FORK", can_fork and sys.platform == "linux")
    course.submit("all_right", course.solved())
    course.submit("hard_exit", course.solved(rank_by_weight="def rank_by_weight(*_):\n    import os; os._exit(0)"))
    assert "c.Grading.allow_unconfined = True" in course.ficourse("grade", KREMS, fails=True) and not course.scores()
    course.configure("c.Grading.allow_unconfined = True")
    assert [float(row["automatic"]) for row in course.grade().values()] == [FULL, FULL - 2]


def test_the_demo_needs_no_confinement(tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "landlock_abi", lambda: 0)
    said = ScratchCourse(tmp_path).ficourse("demo")
    assert "practice record, which is simulated" in said and len(re.findall(rf"all_right +{FULL}", said)) == 2
    assert os.path.exists(tmp_path / "demo/exports/car_gini/report.html")
