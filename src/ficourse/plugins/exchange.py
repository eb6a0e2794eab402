"""Two mends to nbgrader's exchange."""

import functools
import glob
import os
import shutil
from typing import Any

from nbgrader import utils
from nbgrader.exchange.default import ExchangeCollect, ExchangeReleaseFeedback

from ..course import Course


class CollectLinksAsLinks(ExchangeCollect):
    """nbgrader would follow a student's link with the instructor's rights, and collect the solution."""

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        course = self.coursedir
        if os.path.islink(src):
            return os.symlink(os.readlink(src), dest)
        ignore = utils.ignore_patterns(course.ignore, course.include, course.max_file_size, self.log)
        shutil.copytree(src, dest, symlinks=True, ignore=ignore)


class ReleaseToExchangeUsers(ExchangeReleaseFeedback):
    """nbgrader stops at the first student whose work did not come through the exchange."""

    def copy_files(self) -> None:
        course, assignment = Course(self.config, self.coursedir), self.coursedir.assignment_id
        folder = functools.partial(course.folder, "feedback", assignment)
        for student in course.selected(course.submitters(assignment)):
            if (folder(student) / "submission_secret.txt").exists():
                self.src_path = glob.escape(
                    self.coursedir.format_path(self.coursedir.feedback_directory, student, assignment)
                )
                super().copy_files()
            else:
                self.log.warning("%s has no feedback, or did not submit through the exchange; skipped.", student)
