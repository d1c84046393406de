"""Looking through users' task files. Ansible itself would read one only once a node has been drained or changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ansible.errors import AnsibleError

from ...module_utils._errors import AscendError, Reason

Load = Callable[[str], Any]


class Hook(NamedTuple):
    files: tuple[str, ...]  # the file, and those that it includes by a fixed name
    metas: frozenset[str]  # what its `meta` tasks do
    expects_loss: bool  # it has `ignore_unreachable`, as around a reboot


def _tasks(tasks: Any) -> Iterator[dict[str, Any]]:
    for task in tasks if isinstance(tasks, list) else ():
        if isinstance(task, dict):
            yield {str(key).rpartition(".")[2]: value for key, value in task.items()}
            for section in ("block", "rescue", "always"):
                yield from _tasks(task.get(section))


def _load(variable: str, path: Path, load: Load) -> list[dict[str, Any]]:
    if not path.is_file():
        raise AscendError(Reason.INVALID_FILE, f"{variable}: the file {path} does not exist")
    try:
        tasks = load(str(path))
    except AnsibleError as error:
        raise AscendError(Reason.INVALID_FILE, f"{variable}: {path} cannot be read: {error}") from None
    if not isinstance(tasks, list) or not all(isinstance(task, dict) and "hosts" not in task for task in tasks):
        raise AscendError(Reason.INVALID_FILE, f"{variable}: {path} is not a list of tasks")
    return list(_tasks(tasks))


def read_hook(variable: str, path: str, load: Load) -> Hook:
    files: dict[Path, list[dict[str, Any]]] = {}
    unread = [Path(path)]
    while unread:
        file = unread.pop()
        files[file] = _load(variable, file, load)
        for named in filter(None, (task.get("include_tasks") or task.get("import_tasks") for task in files[file])):
            inner = (file.parent / str(named.get("file") if isinstance(named, dict) else named)).resolve()
            unread += [inner] if inner.is_file() and inner not in files else []
    tasks = [task for found in files.values() for task in found]
    metas = frozenset(str(task["meta"]) for task in tasks if "meta" in task)
    return Hook(tuple(map(str, files)), metas, any("ignore_unreachable" in task for task in tasks))


def require_reportable(variable: str, hook: Hook, alone: bool) -> None:
    """For a play that no other follows: with no host left in it, nothing could fail it for work that is not done."""
    for meta in sorted(hook.metas & {"end_play", "end_batch", "end_role", *(["end_host"] if alone else [])}):
        raise AscendError(
            Reason.INVALID_FILE,
            f"{variable}: `meta: {meta}` could end this play as a success with the rollout unfinished. "
            "Fail the task instead, or use the playbook npufleet.ascend.rollout",
        )
