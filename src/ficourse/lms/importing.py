"""Put a download's hand-ins into submitted/, keeping every version under imports/."""

import re
import shutil
import tempfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.api import Student

from ..course import Course, log
from ..deadlines import zone
from ..engine.model import MB
from ..engine.reading import BAD_ZIP, BOOKKEEPING
from ..errors import CourseError
from ..files import digest, folder_digest, write_whole
from .downloads import FOLDER, Download, Version
from .origins import Origin, imports_folder, load_origins, save_origins
from .sheets import Sheet


def import_download(course: Course, assignment: str, download: Download, force: bool) -> None:
    """With `force`, the download's versions become the present ones even if later ones are known."""
    if not force:
        _refuse_another_assignments(course, assignment, download)
    origins, changed = load_origins(course, assignment), 0
    try:
        for versions in download.students.values():
            student = _student_id(versions[-1].origin, origins)
            before = origins.get(student, Origin("", "", "")).current
            if force and student in origins:
                origins[student] = replace(origins[student], order=0, seen=[])
            for version in versions:
                _import_version(course, assignment, student, version, origins, is_newest=version is versions[-1])
            changed += origins[student].current != before
    finally:
        save_origins(course, assignment, origins)
    kind = "a plain folder" if download.platform == FOLDER else f"a {download.platform} download"
    log.info(f"Read {kind}: {len(download.students)} student(s), {changed} of them new or changed.")
    if download.unplaced:
        log.warning("\n  ".join([f"Could not place {len(download.unplaced)} file(s):", *download.unplaced]))


def _refuse_another_assignments(course: Course, assignment: str, download: Download) -> None:
    names = [file.name.lower() for versions in download.students.values() for file in versions[-1].files.values()]

    def named_for(candidate: str) -> int:
        stems = [path.stem.lower() for path in course.folder("source", candidate).glob("*.ipynb")]
        return sum(any(stem in name for stem in stems) for name in names if ".ipynb" in name)

    likeliest = max(course.assignments(), key=named_for)
    if named_for(likeliest) > max(named_for(assignment), len(download.students) / 2):
        raise CourseError(
            f"This download's notebooks are named for {likeliest}; grade that assignment, or add --force."
        )


def _student_id(origin: Origin, origins: dict[str, Origin]) -> str:
    """The platform's id decides who is who, so two students may share a name, and a name may change."""
    for student, known in origins.items():
        if (known.platform, known.key) == (origin.platform, origin.key):
            return student
    words = re.findall(r"[^\W_](?:[\w.@-]|[^\x00-\x7f\s])*", origin.name)[:4]
    wanted = "_".join([*(word[:15] for word in words), *re.findall(r"\w(?:[\w.@-]|[^\x00-\x7f\s])*", origin.key)])[
        :60
    ].rstrip(".")
    if wanted and wanted.casefold() not in map(str.casefold, origins):
        return wanted
    return f"{wanted}_{digest(origin.platform, origin.key)[:6]}"


def _import_version(
    course: Course,
    assignment: str,
    student: str,
    version: Version,
    origins: dict[str, Origin],
    is_newest: bool,
) -> None:
    history, submitted = (
        imports_folder(course, assignment) / student,
        course.folder("submitted", assignment, student),
    )
    history.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=history, prefix=".") as staging:
        staged = Path(staging, "new")
        _unpack(version, staged, course.limits.submission_mb * MB)
        content = folder_digest(staged)
        name = f"{version.origin.order}-{content[:12]}"
        known = origins.get(student) or replace(version.origin)
        if not (history / name).exists():
            shutil.copytree(staged, Path(staging, "kept")).rename(history / name)
        is_old = name != known.current and (name in known.seen or version.origin.order < known.order)
        seen = known.seen + [name] * (name not in known.seen)
        if is_old and is_newest:
            log.warning(
                f"{student}: this download holds an earlier version, so the later one stays (--force goes back)."
            )
        if is_old or not is_newest or (name == known.current and submitted.exists()):
            origins[student] = replace(known, seen=seen)
            return
        if submitted.exists():
            # It may have come another way, or have been mended by hand.
            present = folder_digest(submitted, BOOKKEEPING)
            is_kept = any(history.glob(f"*-{present[:12]}")) and not (submitted / "submission_secret.txt").exists()
            submitted.rename(
                Path(staging, "old") if is_kept else tempfile.mkdtemp(prefix="replaced-", dir=history) + "/files"
            )
        submitted.parent.mkdir(parents=True, exist_ok=True)
        staged.rename(submitted)
        origins[student] = replace(version.origin, current=name, seen=seen)


def _unpack(version: Version, folder: Path, limit: float) -> None:
    folder.mkdir()
    for name, member in version.files.items():
        # A student must not be able to hand in their own time of submission.
        parts = [
            part if len(part.encode(errors="replace")) < 200 else part[-50:]
            for part in name.replace(":", "_").split("/")
        ]
        path = folder.joinpath(
            *(f"_{part}" if part.lower() in BOOKKEEPING or part.startswith(".") else part for part in parts)
        )
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with member.open() as source, path.open("wb") as target:
                # One byte past the limit is enough for grading to refuse it, with the cause.
                room = int(limit) + 1
                while room > 0 and (chunk := source.read(min(room, MB))):
                    room -= target.write(chunk)
                limit = room - 1
        except BAD_ZIP as error:
            raise CourseError(f"{member.name} cannot be unpacked ({error}); download the archive again.") from None


def update_roster(course: Course, assignment: str, sheet: Sheet | None) -> None:
    """Names and times from the sheet; its students with no hand-in become `missing`."""
    origins = load_origins(course, assignment)
    if sheet and any(origin.platform == sheet.platform for origin in origins.values()):
        for key in sheet.rows:
            listed = Origin(sheet.platform, key, sheet.name(key))
            origin = origins.setdefault(_student_id(listed, origins), listed)
            origin.name = listed.name or origin.name
            # The latest, so that an older worksheet cannot make late work punctual.
            origin.time = max(origin.time, sheet.submitted_at(key) if sheet.is_new else "")
    if not origins:
        return
    save_origins(course, assignment, origins)
    with course.gradebook() as gradebook:
        students = {student.id: student for student in gradebook.students}
        for student, origin in origins.items():
            gradebook.db.add(row := students.get(student) or Student(id=student))
            # Formgrader writes names into its pages as they are.
            name = re.sub(r"[<>]", "", origin.name).encode(errors="replace").decode()
            row.last_name = name if name and not row.first_name else row.last_name
            folder = course.folder("submitted", assignment, student)
            if origin.time and course.settings.timezone and folder.is_dir():
                moment = datetime.fromisoformat(origin.time).replace(tzinfo=zone(course.settings.timezone))
                stamp, path = (
                    moment.astimezone(zone("UTC")).strftime("%Y-%m-%d %H:%M:%S UTC"),
                    folder / "timestamp.txt",
                )
                if not path.exists() or path.read_text(encoding="utf-8") != stamp:
                    write_whole(path, stamp)
        gradebook.db.commit()
