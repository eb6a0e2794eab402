"""Grade what is new or stale in an assignment, on all cores. Every command and button comes through here."""

from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from ..course import Course, log
from ..engine.grader import grader
from ..engine.model import MB
from ..engine.reading import BOOKKEEPING, CHECKPOINTS
from ..engine.sandbox.launcher import Server
from ..files import digest, folder_digest, write_whole
from ..release.building import generate, source_digest
from . import store
from .recording import Recorder


def current_release(course: Course, assignment: str, regenerate: bool) -> store.Release:
    with course.gradebook() as gradebook:
        release = store.load_release(gradebook, assignment)
    is_there = release is not None and course.folder("release", assignment).is_dir()
    if release and is_there and release.source_digest == source_digest(course, assignment):
        return release
    if release and is_there and not regenerate:
        log.warning(
            f"The source of {assignment} has changed since it was generated. Generate it again to use the change."
        )
        return release
    log.info(f"Generated {assignment} from its present source: {generate(course, assignment)}.")
    return current_release(course, assignment, regenerate=False)


def grade(
    course: Course,
    assignment: str,
    release: store.Release,
    students: list[str],
    results: store.Results,
    force: bool = False,
    jobs: int | None = None,
    server: Server | None = None,
) -> list[str]:
    """Returns the students who were graded afresh, and puts their results into `results`.

    The caller holds the course's lock.
    """
    released = course.folder("release", assignment)
    notebooks = tuple(f"{master.name}.ipynb" for master in release.masters)
    engine = folder_digest(Path(__file__).parents[1] / "engine")
    common = digest(
        [asdict(master) for master in release.masters],
        folder_digest(released, notebooks),
        asdict(course.limits),
        engine,
    )

    def fingerprint(student: str) -> str:
        folder = course.folder("submitted", assignment, student)
        try:
            largest = course.limits.submission_mb * MB
            return digest(common, folder.is_symlink() or folder_digest(folder, BOOKKEEPING, largest, (CHECKPOINTS,)))
        except OSError:
            return ""

    with course.gradebook() as gradebook:
        fingerprints = {student: fingerprint(student) for student in students}
        stale = [
            student
            for student in students
            if force
            or student not in results
            or results[student][0] != (fingerprints[student] or None)
            or results[student][1].autograded_digest != autograded_digest(course, assignment, student)
        ]
        if stale:
            recorder = Recorder(gradebook, assignment, release.masters)
            allowed = course.settings.allow_unconfined
            with grader(release.masters, released, course.limits, course.secret_folders(), allowed, server) as job:
                log.info(job.sandbox.description)
                folders = {student: course.folder("submitted", assignment, student) for student in stale}
                finished = job.grade_all(folders, jobs or course.settings.jobs)
                for student, graded in tqdm(
                    finished, assignment, len(stale), leave=False, unit=" submissions", disable=None
                ):
                    # Files first: a kill before the commit leaves the submission stale, and it is done again.
                    for name, text in graded.notebooks.items():
                        write_whole(course.folder("autograded", assignment, student) / f"{name}.ipynb", text)
                    graded.result.autograded_digest = autograded_digest(course, assignment, student)
                    before = results[student][1] if student in results else None
                    results[student] = ("" if graded.failure else fingerprints[student], graded.result)
                    recorder.record(student, *results[student], before)
                    if graded.failure:
                        log.warning(f"{student}: {graded.failure}")
    for student in students:
        copy_bookkeeping(course, assignment, student, "autograded")
    return stale


def autograded_digest(course: Course, assignment: str, student: str) -> str:
    folder = course.folder("autograded", assignment, student)
    return folder_digest(folder, BOOKKEEPING) if folder.is_dir() else ""


def copy_bookkeeping(course: Course, assignment: str, student: str, step: str) -> None:
    """Formgrader and the exchange look for the timestamp and the secret beside each stage's files."""
    submitted, folder = (
        course.folder("submitted", assignment, student),
        course.folder(step, assignment, student),
    )
    for name in BOOKKEEPING if submitted.is_dir() else ():
        source, target = submitted / name, folder / name
        if not source.is_file() or source.is_symlink() or source.stat().st_size > 1000:
            target.unlink(missing_ok=True)
        elif not target.exists() or target.read_bytes() != source.read_bytes():
            write_whole(target, source.read_bytes())
