"""Give the tests grading servers that have their imports behind them, which saves seconds for each command.

One process does the imports, and forks a fresh server for each request. From there on it is the real server. Tests
that start a program of their own, or that change what the server would inherit, start it the usual way.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import psutil

from ficourse.engine.sandbox import launcher


class ForkedServer:
    """The part of Popen that the launcher uses."""

    returncode = None

    def __init__(self, channel):
        (its_input, our_output), (our_input, its_output) = os.pipe(), os.pipe()
        socket.send_fds(channel, [b"fork"], [its_input, its_output])
        self.process = psutil.Process(int(channel.recv(20)))
        os.close(its_input)
        os.close(its_output)
        self.stdin, self.stdout = os.fdopen(our_output, "w"), os.fdopen(our_input)

    def kill(self):
        self.process.kill()

    def communicate(self):
        self.stdin.close()
        self.process.wait()
        self.stdout.close()
        self.returncode = 0


@contextlib.contextmanager
def ready_servers():
    ours, theirs = socket.socketpair()
    started = {}

    def start(command, env, **options):
        if not started:
            program = [sys.executable, "-P", "-W", "ignore::DeprecationWarning", __file__]
            started.update(env=env, process=subprocess.Popen(program, env=env, stdin=theirs))
            theirs.close()
        if env == started["env"] and launcher.CAN_FORK:
            return ForkedServer(ours)
        return subprocess.Popen(command, env=env, **options)

    stand_in = SimpleNamespace(Popen=start, PIPE=subprocess.PIPE) if launcher.CAN_FORK else subprocess
    with ours, theirs, mock.patch.object(launcher, "subprocess", stand_in):
        yield
    if started:
        started["process"].wait()


def serve():
    from ficourse.engine.sandbox import server

    channel = socket.socket(fileno=os.dup(0))
    preloaded = server.Preloaded()
    server.Preloaded = lambda: preloaded
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while pipes := socket.recv_fds(channel, 4, 2)[1]:
        if pid := os.fork():
            channel.send(str(pid).encode())
        else:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.setsid()
            channel.close()
            for number, pipe in enumerate(pipes):
                os.dup2(pipe, number)
        for pipe in pipes:
            os.close(pipe)
        if not pid:
            return server.main()


if __name__ == "__main__":
    serve()
