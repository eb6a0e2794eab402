"""Time ficourse beside stock nbgrader, on the same notebooks. `make bench` runs this."""

import argparse
import os
import platform
import re
import shutil
import sqlite3
import sys
import tempfile
import time
import warnings
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path

import psutil
from sample_class import write_class
from student_side import run_solved, slowest_check_and_redraw

from ficourse.commands.init import write_course

LESSONS = ("krems_permutation", "car_gini")
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
SCORES = """select s.student_id, c.name, g.auto_score from grade g join base_cell c on c.id = g.cell_id
    join submitted_notebook n on n.id = g.notebook_id join submitted_assignment s on s.id = n.assignment_id
    where c.name like 'test_%'"""


def timed(course: Path, *commands: str, lessons: tuple[str, ...] = LESSONS) -> tuple[float, float]:
    """Wall seconds for each command on each lesson, and the peak memory (PSS) of all their processes in MB."""
    started, peak = time.perf_counter(), 0
    for command in (command.format(lesson) for lesson in lessons for command in commands):
        with tempfile.TemporaryFile("w+") as log:
            process = psutil.Popen(command.split(), cwd=course, env=ENVIRONMENT, stdout=log, stderr=log)
            while True:
                with suppress(psutil.TimeoutExpired):
                    code = process.wait(1)
                    break
                peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
            if code:
                log.seek(0)
                sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
    return time.perf_counter() - started, peak / 2**20


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    return 0


def query(course: Path, sql: str) -> list[tuple]:
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return sorted(database.execute(sql))


def report(label: str, value: str) -> None:
    print(f"{label:<66}{value}", flush=True)


def main(folder: Path, size: int, seed: int, large: int) -> None:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else platform.machine()}, {len(os.sched_getaffinity(0))} cores, ", end="")
    print(f"Python {platform.python_version()}, nbgrader {version('nbgrader')}")
    print(f"{size} students, both lessons, seed {seed}\n")
    write_course(base := folder / "base")
    timed(base, "nbgrader generate_assignment {}")
    outputs = {}
    for lesson in LESSONS:
        seconds, outputs[lesson] = run_solved(base, lesson)
        check, redraw = slowest_check_and_redraw(base, lesson)
        report(
            f"{lesson}: solved run, slowest check, slowest redraw", f"{seconds:.1f} s, {check:.3f} s, {redraw:.3f} s"
        )

    def course_with(students: int, stock: bool = False) -> Path:
        shutil.rmtree(course := folder / "course", ignore_errors=True)
        shutil.copytree(base, course, symlinks=True)
        for lesson in LESSONS:
            write_class(course, lesson, students, seed, outputs[lesson])
        if stock:
            (course / "nbgrader_config.py").write_text("")
            (course / "gradebook.db").unlink()
            timed(course, "nbgrader generate_assignment {} --force")
        return course

    stock_grading, _ = timed(course := course_with(size, stock=True), "nbgrader autograde {}")
    stock = stock_grading + timed(course, "nbgrader generate_feedback {}")[0]
    stock_scores = query(course, SCORES)
    report("stock autograde + generate_feedback", f"{stock:.1f} s (autograde {stock_grading:.1f} s)")

    def compare(label: str, command: str, rival: float) -> tuple[float, float]:
        seconds, memory = timed(course := course_with(size), command)
        if query(course, SCORES) != stock_scores:
            sys.exit(f"{label}: scores differ from stock's: {set(query(course, SCORES)) ^ set(stock_scores)}")
        report(label, f"{seconds:.1f} s, {rival / seconds:.1f} times faster, all {len(stock_scores)} scores agree")
        return seconds, memory

    seconds, memory = compare("ficourse grade", "ficourse grade {}", stock)
    compare("ficourse grade --jobs 1", "ficourse grade {} --jobs 1", stock)
    compare("nbgrader autograde with our configuration", "nbgrader autograde {}", stock_grading)

    for lesson in LESSONS:
        cold = [
            min(timed(course, "nbgrader autograde {} --force", lessons=(lesson,))[0] for _ in range(3))
            for course in (course_with(1, stock) for stock in (False, True))
        ]
        report(f"one submission, cold, best of 3: {lesson}", f"{cold[0]:.1f} s, stock {cold[1]:.1f} s")

    if large:
        first, _ = timed(course := course_with(large // 2), "ficourse grade {}")
        again = [timed(course, "ficourse grade {}", lessons=(lesson,))[0] for lesson in LESSONS]
        report(
            f"{large // 2} students; rerun of each lesson with nothing changed",
            f"{first:.0f} s; {again[0]:.1f} s, {again[1]:.1f} s",
        )
        large_seconds, large_memory = timed(course_with(large), "ficourse grade {}")
        report(f"seconds per student, {large} against {size}", f"{large_seconds / large:.3f}, {seconds / size:.3f}")
        report(f"peak memory, {large} against {size}", f"{large_memory:.0f} MB, {memory:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=60)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--large", type=int, default=600, help="the size of the large class; 0 skips it")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.students, arguments.seed, arguments.large)
