"""Starts and stops simulated nodes that answer SSH on loopback, each with its files at their real paths.

Needs root, sshd and sudo. The login user and its sudoers entry exist only inside each host.
"""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "native/simulator"))

from npusim import Node, SimulatorError

MAX_HOSTS = 250
MARKER = ".ssh-fleet"
SECONDS = 60
ETC = {
    "passwd": "root:*:0:0::/run/root:/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n"
    "deploy:*:2000:2000::/run/deploy:/bin/sh\n",
    "group": "root:*:0:\ndeploy:*:2000:\nnogroup:*:65534:\n",
    "hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
    "sudoers": "Defaults !fqdn, !syslog\ndeploy ALL=(ALL) NOPASSWD: ALL\n",
    "pam.d/other": "".join(f"{kind} required pam_permit.so\n" for kind in ("auth", "account", "session")),
}
SSHD = """\
ListenAddress {address}:{port}
HostKey /etc/host_key
AuthorizedKeysFile /etc/authorized_keys
AuthenticationMethods publickey
AllowUsers deploy
DisableForwarding yes
PidFile none
Subsystem sftp internal-sftp
"""


def is_listening(address: str, port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((address, port)) == 0


def start_host(folder: Path, root: Path, machine: str, address: str, port: int) -> subprocess.Popen[bytes]:
    Node.create(root, machine, kernel_files=False)  # the host has a real /proc
    files = {
        **ETC,
        "sshd_config": SSHD.format(address=address, port=port),
        "authorized_keys": (folder / "key.pub").read_text(),
    }
    (root / "etc/pam.d").mkdir()
    for name, text in files.items():
        (root / "etc" / name).write_text(text)
    shutil.copy(folder / "host_key", root / "etc")
    script = Path(__file__).resolve().with_name("ssh_host.sh")
    with root.with_suffix(".log").open("w") as log:
        process = subprocess.Popen(
            ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", str(script)],
            cwd=root,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    root.with_suffix(".pid").write_text(str(process.pid))
    return process


def start(folder: Path, count: int, machines: list[str]) -> None:
    stop(folder)
    folder.mkdir(parents=True)
    (folder / MARKER).touch()
    for key in ("key", "host_key"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", str(folder / key)], check=True)
    with socket.socket() as probe:
        probe.bind(("127.0.1.1", 0))
        port = probe.getsockname()[1]
    (folder / "known_hosts").write_text(f"* {(folder / 'host_key.pub').read_text()}")
    addresses = {f"node{number}": f"127.0.1.{number}" for number in range(1, count + 1)}
    for (name, address), machine in zip(addresses.items(), itertools.cycle(machines)):
        process = start_host(folder, folder / name, machine, address, port)
        deadline = time.monotonic() + SECONDS
        while not is_listening(address, port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{name} did not start: {(folder / name).with_suffix('.log').read_text()}")
            time.sleep(0.01)
    (folder / "ssh_config").write_text(f'IdentitiesOnly yes\nUserKnownHostsFile "{folder}/known_hosts"\n')
    variables = {
        "ansible_port": port,
        "ansible_user": "deploy",
        "ansible_ssh_private_key_file": str(folder / "key"),
        "ansible_ssh_common_args": f'-F "{folder}/ssh_config"',
        "ansible_python_interpreter": "/usr/bin/python3",  # a host's own files hide /usr/local and /opt
    }
    hosts = {name: {"ansible_host": address} for name, address in addresses.items()}
    (folder / "inventory.json").write_text(json.dumps({"ascend": {"hosts": hosts, "vars": variables}}, indent=2))


def stop(folder: Path) -> None:
    """Ends every process of every host, and removes the folder. The clients' open connections end with them."""
    if not folder.exists():
        return
    if not (folder / MARKER).exists():
        sys.exit(f"{folder} exists and is not a fleet of this tool; name a new folder")
    for file in folder.glob("*.pid"):
        pid = int(file.read_text())
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if os.path.samefile(f"/proc/{pid}/cwd", file.with_suffix("")):  # or the id has been used again
                os.kill(pid, signal.SIGKILL)
    shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser("start", help="start node1 to nodeCOUNT, and write FOLDER/inventory.json")
    starting.add_argument("folder", type=Path)
    starting.add_argument("count", type=int)
    starting.add_argument("--machines", nargs="+", default=["910b4"], help="taken in turn (default: 910b4)")
    commands.add_parser("stop", help="stop the hosts, and remove FOLDER").add_argument("folder", type=Path)
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    if arguments.command == "stop":
        stop(folder)
        return
    if not 1 <= arguments.count <= MAX_HOSTS:
        parser.error(f"count must be from 1 to {MAX_HOSTS}")
    if os.geteuid():
        parser.error("mount namespaces need root")
    os.umask(0o022)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(stop, folder)
        try:
            start(folder, arguments.count, arguments.machines)
        except SimulatorError as error:
            sys.exit(str(error))
        on_failure.pop_all()


if __name__ == "__main__":
    main()
