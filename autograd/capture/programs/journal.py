"""A record of the files that a program changes, so that they can be put back if we cut it short.

A script may empty its log when it starts, and save its model in a `finally`. If we stop it at its
first backward pass, it would leave an empty log and an untrained model where the real ones were.

Python reports each change to a file to an audit hook just before it makes the change, whichever
library asks for it. That is when the journal takes its copy. Python cannot report what another
process does, or a library that opens files in C.
"""

from __future__ import annotations

import contextlib
import filecmp
import functools
import itertools
import os
import shutil
import stat
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograd.capture.programs.ending import Terminal

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
_STARTS_A_PROCESS = ("os.system", "os.fork", "os.posix_spawn", "os.spawn", "subprocess.Popen")
# For each audit event: which arguments name a path that is removed, replaced or made.
_NAMES = {
    "os.remove": [0],
    "os.rmdir": [0],
    "os.mkdir": [0],
    "os.rename": [0, 1],
    "os.link": [1],
    "os.symlink": [1],
    "shutil.rmtree": [0],
}
CHANGES = frozenset({"open", "os.truncate", *_NAMES})
_EVENTS = CHANGES | {"sqlite3.connect", "sqlite3.connect/handle", *_STARTS_A_PROCESS}
_TOO_LATE = "the program was cut short, so it may not change its files"
_MOST_DESCRIPTORS = 1024  # the usual limit on a process's open files
_TO_FINISH_A_CHANGE = 0.5  # seconds that another thread gets, from reporting a change to making it


@dataclass
class _Original:
    """What was at a path. A file that has only been added to needs no copy, just its old size."""

    status: os.stat_result
    copy: Path | None = None


class Journal:
    """`cut_short` puts back what the program has changed, and `close` what it changed after that.

    From then on, the program may change nothing.
    """

    def __init__(self, program: dict[str, Any]) -> None:
        self.is_cut_short = False
        self.restored: set[Path] = set()
        self.started_a_process = False
        self._originals: dict[Path, _Original] = {}
        self._made: set[Path] = set()  # by the program, before it was cut short
        self._made_late: list[Path] = []  # on its way out
        self._databases: list[Any] = []
        self._copies = Path(tempfile.mkdtemp(prefix="stepgrad-originals-"))
        self._terminal = Terminal()
        self._numbers = itertools.count()
        self._process = os.getpid()
        self._our_threads = set(threading.enumerate())
        self._its_threads: set[threading.Thread] = set()  # that were still running at its end
        self._writers: set[threading.Thread] = set()  # since the files were last put back
        self._paused, self._lock = threading.local(), threading.RLock()
        self._is_open = True
        # Its code is known by this mark among its globals. To hold those would keep them alive
        # until Python has dropped its audit hooks, and then a __del__ could write unseen.
        program["__journal__"] = self
        _install_hook()
        _journals[:] = [*(each for each in _journals if each._is_open), self]

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """What this thread writes inside is our own output, which is not to be undone."""
        before, self._paused.now = getattr(self._paused, "now", False), True
        try:
            yield
        finally:
            self._paused.now = before

    def cut_short(self) -> None:
        """Put back what the program has changed so far. Files that it has made are kept."""
        if os.getpid() != self._process:  # a worker that was forked must not undo its parent's work
            return
        with self._lock, self.paused():
            self.is_cut_short = True
            # A change is reported before it is made, so another thread may be between the two.
            if any(each.is_alive() for each in self._writers - {threading.current_thread()}):
                time.sleep(_TO_FINISH_A_CHANGE)
            self._writers.clear()
            while self._databases:  # or a transaction could end in a file that has been put back
                with contextlib.suppress(Exception):
                    self._databases.pop().close()
            self._terminal.restore()
            _disconnect([*self._originals, *self._made_late])
            while self._made_late:
                _remove(self._made_late.pop())
            self._put_back()

    def close(self) -> None:
        """If the program was cut short, undo what it did on its way out as well."""
        with self._lock:
            if self.is_cut_short:
                self.cut_short()
                self._its_threads = set(threading.enumerate()) - self._our_threads
            else:
                _journals.remove(self)
            self._is_open = False
            self._terminal.close()
        if os.getpid() == self._process:
            shutil.rmtree(self._copies, ignore_errors=True)

    def on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if getattr(self._paused, "now", False) or os.getpid() != self._process:
            return
        if _only_reads(event, arguments):
            return
        with self._lock, self.paused():
            if event in _STARTS_A_PROCESS:
                self.started_a_process = True
            elif event == "sqlite3.connect/handle":
                self._databases += arguments if self._is_open else ()
            else:
                for path in filter(self._is_guarded, paths_changed_by(event, arguments)):
                    if self._is_open:
                        self._writers.add(threading.current_thread())
                        self._note(path, _only_appends(event, arguments))
                    elif self._is_called_by_the_program():
                        # A thread or a __del__ has outlived it. SystemExit ends a thread quietly.
                        raise SystemExit(_TOO_LATE)

    def _is_guarded(self, path: Path) -> bool:
        """The program may do as it likes with the files that it has made itself."""
        return "__pycache__" not in path.parts and self._made.isdisjoint([path, *path.parents])

    def _is_called_by_the_program(self) -> bool:
        if sys.is_finalizing() or threading.current_thread() in self._its_threads:
            return True
        frames = traceback.walk_stack(sys._getframe())
        return any(frame.f_globals.get("__journal__") is self for frame, _ in frames)

    def _note(self, path: Path, only_appends: bool = False) -> None:
        """Keep what is at this path, which is about to change."""
        original = self._originals.get(path)
        if not os.path.lexists(path):
            if not original and self.is_cut_short:
                self._made_late.append(path)
            elif not original:
                self._made.add(path)
            return
        if any(path.is_relative_to(new) for new in self._made_late):
            return
        original = original or _Original(path.lstat())
        mode = original.status.st_mode
        if stat.S_ISDIR(mode):
            for inside in filter(self._is_guarded, path.iterdir() if path.is_dir() else ()):
                self._note(inside)
        elif not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            return  # a device or a pipe
        elif not (original.copy or only_appends):
            copy = self._copies / f"{next(self._numbers)}-{path.name[:100]}"
            shutil.copy2(path, copy, follow_symlinks=False)
            original.copy = copy
        self._originals[path] = original

    def _put_back(self) -> None:
        failures = []
        for path in sorted(self._originals):  # a folder comes before what is in it
            try:
                if _restore(path, self._originals[path]):
                    self.restored.add(path)
                del self._originals[path]
            except OSError as error:
                failures.append(f"{path} could not be put back as it was ({error}).")
        if failures:
            raise OSError(f"{' '.join(failures)} The originals are in {self._copies}")


# An audit hook cannot be taken away again, so there is one for all journals.
_journals: list[Journal] = []


@functools.cache
def _install_hook() -> None:
    events, journals = _EVENTS, _journals  # Python may clear the globals while it shuts down

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events:
            for journal in journals[:]:
                journal.on_event(event, arguments)

    def report(unraisable: Any, usual: Any = sys.unraisablehook, ours: str = _TOO_LATE) -> None:
        """Python would print a traceback for each `__del__` that a journal stops."""
        if getattr(unraisable.exc_value, "code", None) is not ours:
            usual(unraisable)

    sys.addaudithook(hook)
    sys.unraisablehook = report


def _only_reads(event: str, arguments: tuple[Any, ...]) -> bool:
    return event == "open" and not arguments[2] & _WRITING


def paths_changed_by(event: str, arguments: tuple[Any, ...]) -> list[Path]:
    """The absolute paths that an audit event is about to change.

    Writing goes through a link, while removing or renaming does not.
    """
    if _only_reads(event, arguments):
        return []
    names = [arguments[n] for n in _NAMES.get(event, [0])]
    paths = [Path(os.fsdecode(name)) for name in names if not isinstance(name, int)]
    if event not in _NAMES:
        # `tempfile.TemporaryFile` opens a folder for writing, which changes nothing that is in it.
        files = (path for path in paths if not os.path.isdir(path))
        return [path.resolve() for path in files if path.parent != Path("/dev")]
    if event in ("os.mkdir", "os.link", "os.symlink"):  # these leave whatever exists alone
        paths = [path for path in paths if not os.path.lexists(path)]
    # A folder that holds something is changed only by moving it away or by removing its whole tree.
    taken_whole = paths[:1] if event in ("os.rename", "shutil.rmtree") else []
    paths = [path for path in paths if path in taken_whole or not _is_a_full_folder(path)]
    if event in ("os.remove", "os.rmdir") and arguments[-1] != -1:
        return []  # relative to an open folder, as in shutil.rmtree, which has its own event
    return [path.parent.resolve() / path.name for path in paths]


def _is_a_full_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and any(path.iterdir())


def _only_appends(event: str, arguments: tuple[Any, ...]) -> bool:
    return event == "open" and arguments[2] & (os.O_APPEND | os.O_RDWR | os.O_TRUNC) == os.O_APPEND


def _disconnect(paths: list[Path]) -> None:
    """Send whatever the program still writes to these files, or has in its buffers, to nowhere."""
    statuses = [path.lstat() for path in paths if os.path.lexists(path)]
    files = {(each.st_dev, each.st_ino) for each in statuses if stat.S_ISREG(each.st_mode)}
    if not files:
        return
    with open(os.devnull, "r+b") as nowhere:
        for descriptor in range(3, _MOST_DESCRIPTORS):  # the first three are the terminal's
            with contextlib.suppress(OSError):  # it is not in use
                status = os.fstat(descriptor)
                if (status.st_dev, status.st_ino) in files:
                    os.dup2(nowhere.fileno(), descriptor)


def _restore(path: Path, original: _Original) -> bool:
    """Make the path what it was. False if it was so already."""
    then, copy = original.status, original.copy
    if os.path.lexists(path) and stat.S_IFMT(path.lstat().st_mode) != stat.S_IFMT(then.st_mode):
        _remove(path)
    is_there = os.path.lexists(path)
    if stat.S_ISDIR(then.st_mode):
        path.mkdir(stat.S_IMODE(then.st_mode), parents=True, exist_ok=True)
        return False
    if copy and stat.S_ISLNK(then.st_mode):
        _remove(path)
        path.symlink_to(copy.readlink())
        return True

    differs = copy and not (is_there and filecmp.cmp(copy, path, shallow=False))
    if copy and differs:
        if is_there and not os.path.samestat(path.stat(), then):
            path.unlink()  # another file has taken its name. The same file keeps its hard links
        shutil.copyfile(copy, path)
    if not path.exists():  # it was only added to, and then another process removed it
        return False
    if has_grown := path.stat().st_size > then.st_size:
        os.truncate(path, then.st_size)
    with contextlib.suppress(PermissionError):  # only its owner may set these
        path.chmod(stat.S_IMODE(then.st_mode))
        os.utime(path, ns=(then.st_atime_ns, then.st_mtime_ns))
    return bool(differs or has_grown)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
