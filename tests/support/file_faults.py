"""Makes the nth file operation of a module fail, whichever Python call it goes through."""

import os
import sys
import traceback

WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.link", "os.chmod", "os.chown", "os.truncate"}
READS = {"open", "os.listdir", "fcntl.lockf"}


class FileFault:
    """Counts only what happens inside the function `within`. With nth=0 it only counts."""

    def __init__(self, scratch, within, nth, error, lasting=False, reads_too=False):
        self.within, self.nth, self.error, self.lasting, self.reads_too = within, nth, error, lasting, reads_too
        self.tally = scratch / "operations"
        self.tally.write_bytes(b"")
        self.seen = 0

    def count(self):
        return self.tally.stat().st_size

    def install(self):
        self.pid, self.descriptor = os.getpid(), os.open(self.tally, os.O_WRONLY)
        for name in ("fsync", "posix_fallocate"):  # Python has no audit event for these
            setattr(os, name, self._failing(getattr(os, name)))
        sys.addaudithook(self._audit)

    def _failing(self, function):
        def wrapper(*arguments):
            self._operation()
            return function(*arguments)

        return wrapper

    def _audit(self, event, arguments):
        writes = event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        # A process has many files in /proc, all read in the same way.
        if writes or (self.reads_too and event in READS and (event != "open" or "/proc/" not in str(arguments[0]))):
            self._operation()

    def _operation(self):
        if os.getpid() != self.pid or all(
            frame.f_code.co_name != self.within for frame, _ in traceback.walk_stack(None)
        ):
            return
        self.seen += 1
        os.write(self.descriptor, b".")
        if self.seen == self.nth or (self.lasting and self.seen > self.nth > 0):
            raise self.error
