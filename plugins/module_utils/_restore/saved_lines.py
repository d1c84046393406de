"""The boot file as the restore program keeps it: a line that is not understood costs only itself."""

from __future__ import annotations

from .._apply.boot_writer import rewrite
from .._node.boot_file import BootFile, read_boot_file
from .._planning.boot_text import END, MODE, START, parse_line
from .._planning.model import BootLine


def _lines(content: bytes | None) -> list[BootLine]:
    text = (content or b"").decode(errors="replace")
    lines = map(parse_line, text.partition(START)[2].partition(END)[0].split("\n"))
    return list(dict.fromkeys(filter(None, lines)))


def _each_once(content: bytes) -> bytes:
    head, start, rest = content.partition(START.encode())
    seen: set[BootLine | None] = set()
    kept = []
    for typed in rest.split(b"\n"):
        line = parse_line(typed.decode(errors="replace"))
        if line is None or line not in seen:
            kept.append(typed)
        seen.add(line)
    return head + start + b"\n".join(kept)


class SavedLines:
    def __init__(self, root: str) -> None:
        self._root = root
        self._take(read_boot_file(root))

    def _take(self, file: BootFile) -> None:
        self._content, self.problem = file.content, file.problem
        self.lines = list(file.text.commands) if file.text else _lines(file.content)

    def make_usable(self) -> None:
        """Read again, now that no rewrite of the driver's is under way, and mend what would make its creates fail."""

        def edit(file: BootFile) -> bytes | None:
            self._take(file)
            if file.text and not file.text.well_formed:
                self._content = file.text.encode()
            elif file.driver_saves is None and file.content:
                self._content = f"{MODE}enable\n".encode() + file.content
            return self._content

        rewrite(self._root, edit)

    def leave_each_once(self) -> None:
        """The driver adds a copy of each line that is replayed, and can lose lines when it fails in a rewrite."""

        def edit(file: BootFile) -> bytes | None:
            lost = {line.id for line in _lines(self._content)} - {line.id for line in _lines(file.content)}
            content = self._content if lost else file.content
            return content and _each_once(content)

        rewrite(self._root, edit)
