"""Tell from the names in a download which platform made it, and whose each file is."""

import contextlib
import functools
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..engine.model import MB
from ..engine.reading import member_path, open_zip
from ..errors import CourseError
from ..files import files_below, is_litter
from .origins import Origin

MAX_DOWNLOAD_MB, MAX_MEMBERS = 4096, 100_000
FOLDER = "folder"

MOODLE = re.compile(r"(?P<prefix>(?P<name>[^/]*)_(?P<key>\d+)_assignsubmission_file(?:_?/|_))(?P<file>.+)")
BLACKBOARD = re.compile(
    r"(?P<head>[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){2}[-_ T]\d\d(?:[-:.]\d\d){1,2})(?:_(?P<file>[^/]+)|\.txt)"
)
CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<anonymous>(?:LATE_)?anon)_(?P<token>[A-Za-z0-9]+)|(?P<name>[^/]*?)_(?:(?i:LATE)_)?(?P<key>\d+))_(?P<order>\d+)_)(?P<file>[^/]+)"
)


@dataclass
class Member:
    name: str
    size: int
    open: Callable[[], IO[Any]]


@dataclass
class Version:
    """One hand-in by one student."""

    origin: Origin
    files: dict[str, Member] = field(default_factory=dict)


@dataclass
class Download:
    platform: str
    # For each of the platform's ids, the student's hand-ins from the oldest to the newest.
    students: dict[str, list[Version]]
    unplaced: list[str]


@contextlib.contextmanager
def open_download(path: Path, notebooks: list[str]) -> Iterator[Download]:
    with contextlib.ExitStack() as stack:
        members, refused = [], []
        if path.is_dir():
            for file in files_below(path):
                name = file.relative_to(path).as_posix()
                if file.is_symlink() or not file.is_file():
                    refused.append(f"{name} (a link)")
                else:
                    members.append(Member(name, file.stat().st_size, functools.partial(file.open, "rb")))
        else:
            try:
                archive = stack.enter_context(open_zip(path))
            except (zipfile.BadZipFile, OSError, NotImplementedError):
                cause = (
                    "is not a whole zip file; download it again" if path.exists() else "does not exist; check its name"
                )
                raise CourseError(f"{path} {cause}.") from None
            for entry in archive.infolist():
                if (safe := member_path(entry)) is None:
                    refused.append(f"{entry.filename} (a link or an unsafe path)")
                elif not entry.is_dir() and not any(map(is_litter, safe.parts)):
                    members.append(Member(str(safe), entry.file_size, functools.partial(archive.open, entry)))
        if len(members) > MAX_MEMBERS or sum(member.size for member in members) > MAX_DOWNLOAD_MB * MB:
            raise CourseError(
                f"{path.name} is past the limit of {MAX_DOWNLOAD_MB} MB or {MAX_MEMBERS:,} files; import it in parts."
            )
        for member in members:
            member.name = unicodedata.normalize("NFC", member.name)
        download = _recognise(members, notebooks)
        download.unplaced += refused
        if not download.students:
            found = ", ".join(download.unplaced[:3]) or "no files"
            raise CourseError(
                f"No submission was found in {path.name} (it holds {found}); docs/class.md shows what is recognised."
            )
        yield download


def _is_work(name: str) -> bool:
    return ".ipynb" in name.lower() or name.lower().endswith(".zip")


def _recognise(members: list[Member], notebooks: list[str]) -> Download:
    """The platform that explains at least half of the notebooks; failing that, a plain folder."""
    work = sum(_is_work(member.name) for member in members)
    for platform, pattern in (("Moodle", MOODLE), ("Blackboard", BLACKBOARD), ("Canvas", CANVAS)):
        # A download that was unpacked and zipped again has folders around it, the same for every file.
        matches = [
            (member, re.fullmatch(rf"(?P<around>(?:.*?/)??){pattern.pattern}", member.name)) for member in members
        ]
        placed = [(member, match) for member, match in matches if match]
        work_placed = [match for member, match in placed if _is_work(member.name)]
        if len({match["around"] for _, match in placed}) != 1 or 2 * len(work_placed) < work:
            continue
        # Canvas never gives two files one attachment id, so lab_1_2_a.ipynb and lab_1_2_b.ipynb are not from there.
        if platform == "Canvas" and len({(match["key"], match["order"]) for match in work_placed}) < len(work_placed):
            continue
        hand_ins = {"Moodle": _moodle, "Blackboard": _blackboard, "Canvas": _canvas}[platform](placed)
        unplaced = [member.name for member, match in matches if not match]
        if platform == "Blackboard":
            with_files = {match["head"] for _, match in placed if match["file"]}
            unplaced += [
                f"{member.name} (a receipt alone)" for member, match in placed if match["head"] not in with_files
            ]
        return Download(platform, _versions(hand_ins, supersede_by_file=platform == "Canvas"), unplaced)
    return _plain_folder(members, notebooks)


HandIn = tuple[Origin, str, Member]
Placed = list[tuple[Member, re.Match[str]]]


def _moodle(placed: Placed) -> Iterator[HandIn]:
    for member, match in placed:
        yield Origin("Moodle", match["key"], match["name"], match["prefix"]), match["file"], member


def _canvas(placed: Placed) -> Iterator[HandIn]:
    for member, match in placed:
        key = match["key"] or f"anon-{match['token']}"
        late = bool(re.search(r"(^LATE_|_(?i:LATE)_\d+_\d+_$)", match["prefix"]))
        yield (
            Origin("Canvas", key, match["name"] or "", match["prefix"], late, order=int(match["order"])),
            match["file"],
            member,
        )


def _blackboard(placed: Placed) -> Iterator[HandIn]:
    # Both the assignment's title and a user name may hold underscores; the title is what all names share.
    heads = [match["head"].split("_") for _, match in placed]
    shared = next(
        count
        for count in range(len(heads[0]))
        if any(len(head) == count + 1 or head[count] != heads[0][count] for head in heads)
    )
    for (member, match), head in zip(placed, heads, strict=True):
        if match["file"]:
            user, digits = "_".join(head[shared:]), re.sub(r"\D", "", match["time"]).ljust(14, "0")
            time = ""
            with contextlib.suppress(ValueError):
                time = datetime.strptime(digits, "%Y%m%d%H%M%S").isoformat()
            yield (
                Origin("Blackboard", user, "", f"{user}_", time=time, order=int(digits)),
                match["file"],
                member,
            )


def _versions(hand_ins: Iterator[HandIn], supersede_by_file: bool = False) -> dict[str, list[Version]]:
    """Canvas numbers each file and not each hand-in, so there a file replaces only its own earlier upload."""
    students: dict[str, list[Version]] = defaultdict(list)
    for origin, name, member in sorted(hand_ins, key=lambda hand_in: hand_in[0].order):
        versions = students[origin.key]
        files = versions[-1].files if versions else {}
        if supersede_by_file:
            name = re.sub(r"-\d+(?=\.\w+$)", "", name)
            if name in files:
                versions.append(Version(origin, dict(files)))
        if not versions or (not supersede_by_file and origin.order != versions[-1].origin.order):
            versions.append(Version(origin))
        versions[-1].origin = origin
        versions[-1].files[name] = member
    return students


def _plain_folder(members: list[Member], notebooks: list[str]) -> Download:
    """A folder for each student, or a notebook or zip that is named after them."""
    work = [PurePosixPath(member.name).parts for member in members if _is_work(member.name)]
    lesson_names = "|".join(map(re.escape, notebooks))

    def owner(parts: tuple[str, ...]) -> str:
        if len(parts) > 1:
            return parts[0]
        stem = re.sub(r"(?i)\.(ipynb|zip).*", "", parts[0]) if _is_work(parts[0]) else ""
        return re.sub(rf"(?i){lesson_names}| ?\(\d+\)$|-Copy\d+$", "", stem).strip(" _-.")

    depth = 0
    while work and all(len(parts) > depth + 1 and parts[depth] == work[0][depth] for parts in work):
        if not any(owner(parts[depth + 1 :]) not in ("", *notebooks) for parts in work):
            break
        depth += 1
    paths = [(member, PurePosixPath(member.name).parts[depth:]) for member in members]
    with_work = {owner(parts[depth:]) for parts in work} - {"", *notebooks}
    hand_ins, unplaced = [], []
    for member, parts in paths:
        if parts and (student := owner(parts)) in with_work:
            hand_ins.append((Origin(FOLDER, student, "", f"{student}_"), "/".join(parts[1:] or parts), member))
        else:
            unplaced.append(member.name)
    students = _versions(iter(hand_ins))
    # A lone notebook that bears the student's name is just as it should be, and needs no repair.
    for student, (version,) in students.items():
        (name, member), *others = version.files.items()
        if not others and len(set(notebooks)) == 1 and name.endswith(".ipynb") and student in name:
            version.files = {f"{notebooks[0]}.ipynb": member}
    return Download(FOLDER, students, unplaced)
