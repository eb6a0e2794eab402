import os
import shutil
import sys
from pathlib import Path

import filelock
import pytest

from ficourse.commands.init import write_course
from ready_servers import ready_servers
from support import ScratchCourse

# No test may reach the weather archive, and none may write to the user's Jupyter folders.
os.environ["FICOURSE_OFFLINE"] = "1"
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session", autouse=True)
def private_jupyter_folders(tmp_path_factory):
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"):
        os.environ[name] = str(tmp_path_factory.mktemp(name))


@pytest.fixture(scope="session", autouse=True)
def quick_start():
    with ready_servers():
        yield


@pytest.fixture(scope="session")
def released(tmp_path_factory, private_jupyter_folders, quick_start):
    """Made once, also when several workers share the tests."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    course = ScratchCourse(shared / "released" / "course")
    with filelock.FileLock(shared / "released.lock"):
        if not course.root.exists():
            write_course(course.root)
            # The best means of confinement is still used wherever there is one.
            course.configure("c.Grading.allow_unconfined = True")
            course.ficourse("release", "--practice")
    return course


@pytest.fixture(scope="session")
def new_course(released, tmp_path_factory):
    def copy():
        return ScratchCourse(
            shutil.copytree(released.root, tmp_path_factory.mktemp("scratch") / "course", symlinks=True)
        )

    return copy


@pytest.fixture
def course(new_course):
    return new_course()
