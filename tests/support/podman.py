"""Real Podman on a simulated node: in namespaces of its own, the node's /dev, /etc and /usr/local are the machine's."""

import shlex
import shutil

from support.fleet import REPOSITORY
from support.programs import find

CONDA_PODMAN = REPOSITORY / ".cache/conda/podman/bin/podman"
_SCRIPT = """#!/bin/sh -e
[ "$IN_NAMESPACES" ] || IN_NAMESPACES=1 exec unshare --mount --net --uts "$0" "$@"
for folder in /run /var/lib /var/tmp; do mount -t tmpfs tmpfs $folder; done
mkdir /run/dev /run/node
mount --bind {node} /run/node
mount -t tmpfs tmpfs /run/dev
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /run/node/dev/* /run/dev
mkdir /run/dev/shm
mount --bind /run/dev /dev
for folder in /etc /usr/local; do mount -t overlay overlay -o lowerdir=/run/node$folder:$folder $folder; done
command=$1
shift
exec {podman} --root /run/storage --runroot /run/state --storage-driver vfs --cgroup-manager cgroupfs \\
    --events-backend none --runtime {runc} "$command" --network none \\
    --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --rootfs "$@"
"""


def make_image(folder):
    """A folder that stands in for an image."""
    (folder / "bin").mkdir(parents=True)
    shutil.copy(find("busybox"), folder / "bin")
    for name in ("sh", "ls", "stat", "cat"):
        (folder / "bin" / name).symlink_to("busybox")
    return folder


def write_podman(path, node, podman):
    """Makes `path` a `podman` whose `run` takes such a folder for its image."""
    names = {"node": node.root, "podman": find(str(podman)), "runc": find("runc")}
    path.parent.mkdir(exist_ok=True)
    path.write_text(_SCRIPT.format(**{name: shlex.quote(str(value)) for name, value in names.items()}))
    path.chmod(0o755)
    return path
