"""Installing and removing the restore program and its unit, as files alone: systemd reads them at the next boot."""

from __future__ import annotations

import contextlib
import os
import re
import stat
import sys

from .._apply.saved_file import replace_file
from .._cffi.provision import changing, check_destination
from .._node.restorer import PROGRAM, UNIT_FILE, UNIT_LINK
from .limits import CALL_SECONDS, RUN_LIMIT, START_WAIT

_MODE = 0o644
_UNIT = """\
# Written by npufleet.ascend.prepare, which replaces any edit. Use `systemctl edit` for your own settings.
[Unit]
Description=Restore the Ascend vNPUs saved in /etc/vnpu.cfg
RequiresMountsFor={python} /{program}
# The driver's own unit sets the owner that new vNPUs inherit.
After=host_sys_init.service
Before=docker.service containerd.service crio.service kubelet.service podman-restart.service
Before=k3s.service k3s-agent.service rke2-server.service rke2-agent.service

# No sandboxing: the driver treats a process with its own mounts as a container.
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={python} /{program}
TimeoutStartSec={seconds}
SyslogIdentifier=npufleet-ascend-restore

[Install]
WantedBy=multi-user.target
"""


def _unit_text() -> str:
    """With the node's own paths. The Python is the one that `prepare` has just given cffi."""
    python = sys.executable.replace("%", "%%")
    if re.search(r"\s", python):
        python = f'"{python}"'
    return _UNIT.format(python=python, program=PROGRAM, seconds=(START_WAIT + RUN_LIMIT + 1) * CALL_SECONDS)


def has_systemd(root: str) -> bool:
    # Packages leave units on hosts without systemd too. They count only in a tree that is not the running system.
    folders = ["run/systemd/system"] + ([] if root == "/" else [os.path.dirname(UNIT_FILE)])
    return any(os.path.isdir(os.path.join(root, folder)) for folder in folders)


def without_systemd() -> str:
    return (
        "This node does not run systemd, so no unit restores its vNPUs at boot. Have its init system run "
        f"`{sys.executable} /{PROGRAM}` before the container engines, or set prepare_restore_at_boot: false"
    )


def _holds(path: str, content: bytes) -> bool:
    try:
        status = os.lstat(path)
        if (status.st_mode, status.st_size, status.st_uid) != (stat.S_IFREG | _MODE, len(content), os.geteuid()):
            return False
        with open(path, "rb") as file:
            return file.read() == content
    except OSError:
        return False


def install(root: str, program: bytes, check_mode: bool) -> bool:
    """Gives whether anything differed. The link comes last, so a unit that is enabled has its program."""
    check_destination(root, os.path.dirname(PROGRAM))
    with_unit = has_systemd(root)
    files = {PROGRAM: program, **({UNIT_FILE: os.fsencode(_unit_text())} if with_unit else {})}
    stale = [name for name, content in files.items() if not _holds(os.path.join(root, name), content)]
    link, target = os.path.join(root, UNIT_LINK), f"/{UNIT_FILE}"
    disabled = with_unit and not (os.path.islink(link) and os.readlink(link) == target)
    if not check_mode:
        os.umask(0o022)
        for name in stale:
            with changing(root, name) as path:
                os.makedirs(os.path.dirname(path), exist_ok=True)
                replace_file(path, files[name], _MODE)
        if disabled:
            with changing(root, UNIT_LINK):
                os.makedirs(os.path.dirname(link), exist_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(link)
                os.symlink(target, link)
    return bool(stale) or disabled


def uninstall(root: str, check_mode: bool) -> bool:
    """Gives whether there was anything to remove."""
    found = [name for name in (UNIT_LINK, UNIT_FILE, PROGRAM) if os.path.lexists(os.path.join(root, name))]
    if found and not check_mode:
        for name in found:
            with changing(root, name) as path:
                os.unlink(path)
        with contextlib.suppress(OSError):
            os.rmdir(os.path.dirname(os.path.join(root, PROGRAM)))
    return bool(found)
