"""What nbgrader_config.py names, so that nbgrader's own commands and buttons use ficourse."""

import os
import sys
from types import TracebackType

from nbgrader import utils
from traitlets.config import Config

from .. import deadlines
from ..errors import CourseError


def mend_nbgrader(config: Config | None = None) -> None:
    """Two faults that nbgrader has no setting for."""
    utils.parse_utc = deadlines.parse_utc
    sys.excepthook = _without_traceback
    # A new gradebook runs `alembic` from PATH, which lacks it unless the environment is activated.
    programs = os.path.dirname(sys.executable)
    if programs not in os.environ.get("PATH", "").split(os.pathsep):
        os.environ["PATH"] = programs + os.pathsep + os.environ.get("PATH", "")


def _without_traceback(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, CourseError):
        print(error, file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)
