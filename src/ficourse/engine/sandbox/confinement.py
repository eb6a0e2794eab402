"""Confine the calling process and all that it starts, with Landlock, seccomp and resource limits.

These are direct system calls because the Python bindings are all before 1.0 and absent from conda-forge.
"""

import ctypes
import errno
import os
import platform
import site
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from ..model import MB, Limits

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, MAKE_CHAR, MAKE_BLOCK = 1, 2, 4, 8, 1 << 6, 1 << 11
# Before ABI 3 (Linux 6.2) Landlock cannot stop a file being truncated; before 6 it cannot stop signals.
OLDEST_ABI, SIGNAL_ABI = 3, 6

SYSTEM_PATHS = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/usr/local/bin", "/usr/local/lib", "/usr/local/share/fonts", "/var/cache/fontconfig"),
    *("/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/dev/urandom", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu", "/sys/fs/cgroup"),
)

# Each system call's number on (x86_64, aarch64).
MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
REFUSED = {
    "socket": (41, 198), "connect": (42, 203), "sendmsg": (46, 211), "sendmmsg": (307, 269),
    "setsid": (112, 157), "setpgid": (109, 154), "unshare": (272, 97), "setns": (308, 268),
    "ptrace": (101, 117), "perf_event_open": (298, 241), "bpf": (321, 280), "userfaultfd": (323, 282),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219), "memfd_create": (319, 279),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190), "semop": (65, 193),
    "semtimedop": (220, 192), "semctl": (66, 191), "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188),
    "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181), "syslog": (103, 116),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "sched_setaffinity": (203, 122),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119), "sched_setattr": (314, 274),
    "inotify_add_watch": (254, 27), "fanotify_init": (300, 262),
}  # fmt: skip
# Landlock does not guard modes, owners or times. These calls report success, so that `shutil.copy` works.
IGNORED = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "chown": (92, None), "fchown": (93, 55),
    "lchown": (94, None), "fchownat": (260, 54), "utime": (132, None), "utimes": (235, None),
    "futimesat": (261, None), "utimensat": (280, 88), "setxattr": (188, 5), "lsetxattr": (189, 6),
    "fsetxattr": (190, 7), "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
}  # fmt: skip
SIGNALS = {
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "sigqueue": (129, 138),
    "tgsigqueue": (297, 240),
}
PRLIMIT, FCNTL, IOCTL, SENDTO, CAPSET = (302, 261), (72, 25), (16, 29), (44, 206), (126, 91)
# Calls from this number on (io_uring, pidfd, clone3, fchmodat2, ...) look absent, and libc does without.
FIRST_NEW_CALL = 424


def landlock_abi() -> int:
    if sys.platform != "linux" or platform.machine() not in MACHINES:
        return 0
    return max(0, ctypes.CDLL(None).syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1))


def is_available() -> bool:
    return landlock_abi() >= OLDEST_ABI


def readable_paths(secret: list[Path]) -> list[tuple[str, int]]:
    """Python, its packages and the system's programs, less any secret folder that lies inside them."""
    package = Path(__file__).resolve().parents[2]
    hidden = [package, *(path.resolve() for path in secret)]

    def around_secrets(path: Path) -> Iterator[tuple[str, int]]:
        if path in hidden or not path.exists():
            return
        if any(folder.is_relative_to(path) for folder in hidden):
            # Rules only add, so the siblings of a secret are granted one by one.
            yield str(path), READ_DIR
            for child in path.iterdir():
                if not child.is_symlink():
                    yield from around_secrets(child)
        else:
            yield str(path), EXECUTE | READ_FILE | (READ_DIR if path.is_dir() else 0)

    prefixes = [Path(prefix, part) for prefix in (sys.prefix, sys.base_prefix) for part in ("bin", "lib", "lib64")]
    # A conda environment brings its own fonts and time zones.
    prefixes += [
        Path(sys.prefix, part) for part in ("pyvenv.cfg", "fonts", "etc/fonts", "share", "var/cache/fontconfig")
    ]
    roots = [*prefixes, *map(Path, [*site.getsitepackages(), site.getusersitepackages(), *SYSTEM_PATHS])]
    return [rule for root in dict.fromkeys(root.resolve() for root in roots) for rule in around_secrets(root)]


def limit_resources(limits: Limits) -> None:
    if sys.platform != "linux":
        return
    import resource

    import psutil

    # The watchdog counts memory in use; this stops one sudden allocation between two of its looks.
    data = psutil.Process().memory_info().data + 2 * limits.memory_mb * MB
    wanted = {
        resource.RLIMIT_DATA: data,
        resource.RLIMIT_FSIZE: limits.disk_mb * MB,
        resource.RLIMIT_CPU: int(4 * limits.notebook_seconds) + 1,
        resource.RLIMIT_NOFILE: 256,
        resource.RLIMIT_CORE: 0,
    }
    for kind, value in wanted.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (value if hard == resource.RLIM_INFINITY else min(value, hard),) * 2)


def confine(scratch: str, readable: list[tuple[str, int]], abi: int) -> None:
    """Raises OSError if any step fails, so that code never runs half confined."""
    libc = ctypes.CDLL(None, use_errno=True)

    def checked(function: Callable[..., int], *arguments: int | bytes | None) -> int:
        result = function(*(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments))
        if result < 0:
            raise OSError(ctypes.get_errno(), f"confinement failed: {os.strerror(ctypes.get_errno())}")
        return result

    column, _ = MACHINES[platform.machine()]
    checked(libc.prctl, 38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    every_right = (1 << (16 if abi >= 5 else 15)) - 1
    attributes = struct.pack("QQQ", every_right, 0, 0b11 if abi >= SIGNAL_ABI else 0)
    ruleset = checked(libc.syscall, CREATE_RULESET, attributes, len(attributes), 0)
    own = [(scratch, every_right & ~(MAKE_CHAR | MAKE_BLOCK)), ("/proc/self", READ_FILE | READ_DIR)]
    for path, rights in [*readable, *own, (os.devnull, READ_FILE | WRITE_FILE)]:
        descriptor = os.open(path, os.O_PATH)
        checked(libc.syscall, ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    checked(libc.syscall, RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    # Root keeps its user id, and loses every capability.
    checked(
        libc.syscall,
        CAPSET[column],
        ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)).raw,
        bytes(24),
    )
    program = ctypes.create_string_buffer(code := _seccomp_filter(abi))
    checked(libc.prctl, 22, 2, struct.pack("HP", len(code) // 8, ctypes.addressof(program)), 0, 0)  # PR_SET_SECCOMP


def _seccomp_filter(abi: int) -> bytes:
    column, architecture = MACHINES[platform.machine()]
    load, equal, at_least, give = 0x20, 0x15, 0x35, 0x06
    allow, fail = 0x7FFF0000, 0x00050000
    refuse = fail | errno.EPERM
    code = [(load, 0, 0, 4), (equal, 1, 0, architecture), (give, 0, 0, refuse), (load, 0, 0, 0)]
    code += [(at_least, 0, 1, FIRST_NEW_CALL), (give, 0, 0, fail | errno.ENOSYS)]
    for calls, action in ((REFUSED, refuse), (IGNORED, fail), (SIGNALS if abi < SIGNAL_ABI else {}, refuse)):
        for numbers in calls.values():
            if (number := numbers[column]) is not None:
                code += [(equal, 0, 1, number), (give, 0, 0, action)]
    by_argument = [
        (PRLIMIT, 0, [0], allow, refuse),  # only this process's own limits
        (
            FCNTL,
            1,
            [8, 15, 1024],
            refuse,
            allow,
        ),  # F_SETOWN(_EX) aims signals; F_SETLEASE blocks other readers
        (
            IOCTL,
            1,
            [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451],
            allow,
            fail | errno.ENOTTY,
        ),  # isatty and the like
    ]
    for pair, argument, values, on_match, otherwise in by_argument:
        code += [(equal, 0, len(values) + 3, pair[column]), (load, 0, 0, 16 + 8 * argument)]
        code += [(equal, len(values) - index, 0, value) for index, value in enumerate(values)]
        code += [(give, 0, 0, otherwise), (give, 0, 0, on_match)]
    # Half of a socket pair could send to any Unix socket, so `sendto` may name no address.
    code += [(equal, 0, 3, SENDTO[column]), (load, 0, 0, 16 + 8 * 5), (equal, 1, 0, 0), (give, 0, 0, refuse)]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*code, (give, 0, 0, allow)])
