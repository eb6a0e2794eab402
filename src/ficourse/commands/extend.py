"""`ficourse extend`: give one student more time."""

from argparse import Namespace
from datetime import timedelta
from pathlib import Path

from ..course import Course, log
from ..errors import CourseError
from ..files import plain


def extend(course: Course, assignment: str, student: str, extension: timedelta) -> None:
    with course.gradebook() as gradebook:
        if not any(known.name == assignment and known.duedate for known in gradebook.assignments):
            raise CourseError(
                f"There is no due date; set one with `nbgrader db assignment add {assignment} --duedate ...`."
            )
        if student not in (ids := {known.id for known in gradebook.students} | set(course.submitters(assignment))):
            like = sorted(name for name in ids if plain(student) in plain(name))[:5]
            advice = f"use a whole id, such as {', '.join(like)}" if like else "use an id from grades.csv"
            raise CourseError(f"There is no student {student!r}; {advice}.")
        gradebook.update_or_create_student(student)
        submission = gradebook.update_or_create_submission(assignment, student, extension=extension or None)
        log.info(f"For {student}, it is now due at {submission.duedate} UTC. Run `ficourse grade {assignment}` again.")


def run(arguments: Namespace) -> None:
    extension = timedelta(arguments.days, hours=arguments.hours)
    extend(Course.load(Path.cwd()), arguments.assignment, arguments.student, extension)
