"""Run nbgrader's and ficourse's commands, each in a fresh process, paying for the imports only once."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile

SYSTEM_PYTHON = f"/usr/bin/python{sys.version_info.major}.{sys.version_info.minor}"


def python_for(uid):
    """This Python may lie in a home folder that others cannot enter. The system's can use the same packages."""
    for python in (sys.executable, SYSTEM_PYTHON):
        try:
            subprocess.run([python, "-c", "import json"], user=uid, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            continue
        return python
    return None


class Terminal:
    def __init__(self, python=sys.executable, servers=None):
        """`servers` is the channel of `ready_servers`."""
        packages = [path for path in sys.path if path and (not path.startswith(sys.base_prefix) or "-packages" in path)]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(packages), "PYTHONDONTWRITEBYTECODE": "1"}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        inherited = [servers.fileno()] if servers else []
        command = [python, __file__, *map(str, inherited)]
        self.server = subprocess.Popen(command, env=environment, text=True, pass_fds=inherited, **pipes)

    def run(self, folder, *command, uid=None, groups=(), home=None, fails=False):
        request = [str(folder), list(map(str, command)), uid, list(groups), home and str(home)]
        print(json.dumps(request), file=self.server.stdin, flush=True)
        status, said = json.loads(self.server.stdout.readline())
        assert bool(status) == fails, said
        return said

    def close(self):
        self.server.communicate()


def serve():
    from nbgrader.apps import nbgraderapp  # noqa: F401

    from ficourse.plugins import converters, exchange, export  # noqa: F401
    from ready_servers import servers_from

    with servers_from(socket.socket(fileno=int(sys.argv[1]))) if sys.argv[1:] else contextlib.nullcontext():
        for line in sys.stdin:
            print(json.dumps(run_in_a_fork(*json.loads(line))), flush=True)


def run_in_a_fork(folder, command, uid, groups, home):
    from nbgrader.apps import nbgraderapp

    from ficourse import cli

    with tempfile.TemporaryFile("w+") as output:
        if not (child := os.fork()):
            for stream in (1, 2):
                os.dup2(output.fileno(), stream)
            if uid:
                become(uid, groups, home)
            os.chdir(folder)
            sys.argv = command
            finish(nbgraderapp.main if command[0] == "nbgrader" else cli.main)
        _, status = os.waitpid(child, 0)
        output.seek(0)
        return status, output.read()


def finish(main):
    """As the interpreter would, but without the second that it takes to tear everything down."""
    try:
        status = main()
    except SystemExit as stop:
        status = stop.code
    except Exception:
        sys.excepthook(*sys.exc_info())
        status = 1
    sys.stdout.flush()
    os._exit(1 if status else 0)


def become(uid, groups, home):
    os.setgroups(groups)
    os.setgid(uid)
    os.setuid(uid)
    os.umask(0o022)
    os.environ["HOME"] = home
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR", "MPLCONFIGDIR"):
        os.environ[name] = os.path.join(home, name)


if __name__ == "__main__":
    serve()
