"""Find the notebooks in a submitted folder, whatever they are called and however they are packed."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..files import files_below, is_litter
from .model import MB, Limits, Unreadable

MAX_CELLS, MAX_SOURCE_CHARACTERS, MAX_ZIP_DEPTH = 2000, 1_000_000, 2
BAD_ZIP = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError)
BOOKKEEPING = ("timestamp.txt", "submission_secret.txt")


@dataclass
class SubmittedCell:
    cell_type: str
    source: str
    grade_id: str = ""
    id: str = ""


@dataclass
class Submitted:
    notebooks: dict[PurePosixPath, list[SubmittedCell]] = field(default_factory=dict)
    other_files: dict[PurePosixPath, bytes] = field(default_factory=dict)
    broken: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        # macOS writes UTF-8 names without marking them as such.
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(file)


def member_path(member: zipfile.ZipInfo) -> PurePosixPath | None:
    """None for a link, and for a name that would lead out of the folder."""
    path = PurePosixPath(member.filename.replace("\\", "/"))
    is_link = member.external_attr >> 28 == 0o12
    return None if is_link or path.is_absolute() or ".." in path.parts or not path.parts else path


def read_submission(folder: Path, limits: Limits) -> Submitted:
    if folder.is_symlink() or folder.parent.is_symlink():
        raise Unreadable("The submission is a link to another folder, and links are never followed.")
    reader = _Reader(limits)
    for path in files_below(folder):
        name = PurePosixPath(path.relative_to(folder).as_posix())
        if path.is_symlink() or not path.is_file():
            reader.found.broken.append(f"{name} is a link or a special file, and links are never followed.")
        elif str(name) not in BOOKKEEPING:
            reader.spend(path.stat().st_size)
            reader.add(name, path.read_bytes(), depth=0)
    return reader.found


class _Reader:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.found = Submitted()
        self.bytes = self.files = 0

    def spend(self, size: int) -> None:
        self.bytes, self.files = self.bytes + size, self.files + 1
        if self.bytes > self.limits.submission_mb * MB:
            raise Unreadable(f"The submission is larger than the limit of {self.limits.submission_mb} MB.")
        if self.files > self.limits.submission_files:
            raise Unreadable(f"The submission has more than the limit of {self.limits.submission_files} files.")

    def add(self, name: PurePosixPath, data: bytes, depth: int) -> None:
        if name.suffix.lower() == ".zip":
            try:
                for inner, content in self._members(name, data, depth):
                    self.add(name / inner, content, depth + 1)
            except BAD_ZIP as error:
                self.found.broken.append(f"{name} cannot be unpacked: {error}.")
        elif ".ipynb" in name.name.lower() or (name.suffix in ("", ".json", ".txt") and b'"nbformat"' in data[-200:]):
            try:
                self.found.notebooks[name] = _cells(data)
                if data.startswith(b"\xef\xbb\xbf"):
                    self.found.repairs.append(f"Skipped the byte-order mark of {name}.")
            except Unreadable as error:
                self.found.broken.append(f"{name} {error}.")
        else:
            self.found.other_files[name] = data

    def _members(self, name: PurePosixPath, data: bytes, depth: int) -> Iterator[tuple[PurePosixPath, bytes]]:
        if depth == MAX_ZIP_DEPTH:
            raise ValueError(f"zips may be nested only {MAX_ZIP_DEPTH} deep")
        with open_zip(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                if (path := member_path(member)) is None:
                    self.found.broken.append(f"{name} holds a link or an unsafe path, which was skipped.")
                elif not member.is_dir() and not any(map(is_litter, path.parts)):
                    self.spend(member.file_size)
                    with archive.open(member) as file:
                        yield path, file.read(member.file_size)


def _cells(data: bytes) -> list[SubmittedCell]:
    """Only the cells' text is taken, so a notebook need not be valid in any other way."""
    if not data.strip():
        raise Unreadable("is empty")
    try:
        raw = json.loads(data.decode(json.detect_encoding(data), "replace"), strict=False)["cells"]
    except json.JSONDecodeError as error:
        raise Unreadable(f"is cut off or is not a notebook: its JSON breaks at line {error.lineno}") from None
    except (RecursionError, MemoryError):
        raise Unreadable("is nested too deeply or has too many parts") from None
    except (TypeError, KeyError, ValueError):
        raw = None
    if not isinstance(raw, list):
        raise Unreadable("is not a notebook: it has no list of cells")
    if len(raw) > MAX_CELLS:
        raise Unreadable(f"has more than the limit of {MAX_CELLS} cells")
    cells = [_cell(cell) for cell in raw if isinstance(cell, dict)]
    if sum(len(cell.source) for cell in cells) > MAX_SOURCE_CHARACTERS:
        raise Unreadable(f"has more than the limit of {MAX_SOURCE_CHARACTERS:,} characters of code and text")
    return cells


def _cell(raw: dict[str, Any]) -> SubmittedCell:
    source = _get(raw, "source") or ""
    source = "".join(map(str, source)) if isinstance(source, list) else str(source)
    source = source.replace("\r\n", "\n").encode("utf-8", "replace").decode()
    kind = "code" if raw.get("cell_type") == "code" else "markdown"
    if kind == "markdown":
        source = re.sub(r"\((?:attachment|data):[^)\n]*\)?", "(picture left out)", source)
    # A pasted blob is cut, so that it cannot cost the student the rest of the notebook.
    source = "\n".join(line[:100_000] for line in source.split("\n"))
    return SubmittedCell(kind, source, str(_get(raw, "metadata", "nbgrader", "grade_id") or ""), str(raw.get("id", "")))


def _get(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
