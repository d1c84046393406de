"""Files on the controller."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...module_utils._errors import AscendError, Reason


def user_path(path: str) -> Path:
    """Relative to where the user ran Ansible, not to the collection's playbook."""
    return Path(path).expanduser().absolute()


def named_path(value: object, variable: str) -> Path:
    """An empty one, as from an unset shell variable, must not stand for the working directory."""
    if not value or isinstance(value, (list, dict)):
        raise AscendError(Reason.INVALID_OPTION, f"{variable} must be a path")
    return user_path(str(value))


def require_folder(folder: Path, variable: str) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise AscendError(Reason.INVALID_FILE, f"{variable} must name a folder to write in; {nearest} is a file")


def write_files(texts: Mapping[Path, str], check_mode: bool) -> set[Path]:
    """Gives those that differed. Each keeps its mode, and none is replaced until all are on the disk."""
    contents = {path: text.encode(errors="replace") for path, text in texts.items()}
    differing = {path for path, content in contents.items() if not path.is_file() or path.read_bytes() != content}
    if check_mode:
        return differing
    with contextlib.ExitStack() as stack:
        folders: dict[Path, Path] = {}
        drafts = {}
        for given in differing:
            path = given.resolve()
            if path.parent not in folders:
                path.parent.mkdir(parents=True, exist_ok=True)
                # Ansible's inventory skips hidden names.
                folders[path.parent] = Path(
                    stack.enter_context(tempfile.TemporaryDirectory(dir=path.parent, prefix="."))
                )
            drafts[path] = draft = folders[path.parent] / path.name
            draft.write_bytes(contents[given])
            if path.exists():
                shutil.copymode(path, draft)
        for path, draft in drafts.items():
            os.replace(draft, path)
    return differing


@contextlib.contextmanager
def locked_folder(folder: Path, check_mode: bool) -> Iterator[None]:
    """Keeps other runs from writing to the folder between our reading and our writing."""
    if check_mode:
        yield
        return
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
