"""Real engines start containers through the spec."""

import os
import subprocess

import pytest

from support.cdi import KIND
from support.modules import apply
from support.podman import CONDA_PODMAN, make_image, write_podman

pytestmark = pytest.mark.system
# No driver has the nodes' major number: opening one gives ENXIO where it is allowed, and another error where not.
LOOK = """
cd /dev; for name in *davinci*; do echo $name $(stat -c %T $name) $(cat $name 2>&1); done
echo $ASCEND_VISIBLE_DEVICES $LD_LIBRARY_PATH $(ls /usr/local/Ascend/driver/lib64/driver/libdcmi.so)
echo 2>/dev/null >/usr/local/Ascend/driver/lib64/new || echo read-only
"""


def layout(template):
    return [{"chips": 0, "vnpus": [{"template": template, "id": 100}, "vir01"]}, {"chips": [1, 2], "split": 1}]


@pytest.mark.parametrize("engine", ["podman", CONDA_PODMAN], ids=["Debian", "conda-forge"])
def test_a_container_sees_its_own_device_and_no_other(make_node, tmp_path, engine):
    node = make_node({"family": "310P", "chips": [{}, {}, {}]})
    podman, image = write_podman(tmp_path / "podman", node, engine), make_image(tmp_path / "image")
    assert apply(node, layout("vir04"), cdi=True)["changed"]

    def start(name, *options):
        command = [podman, "run", "--rm", "--device", f"{KIND}={name}", *options, image, "/bin/sh", "-c", LOOK]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False
        )

    def check(name, device, *options, library_path=""):
        done = start(name, "--env", "ASCEND_VISIBLE_DEVICES=2", *options)
        assert done.returncode == 0, done.stderr
        own, manager, driver, mount = done.stdout.splitlines()
        minor = os.minor((node.root / "dev" / device).stat().st_rdev)
        assert own.startswith(f"{device.lstrip('v')} {minor:x} ") and manager.startswith("davinci_manager ")
        assert own.endswith("No such device or address") and manager.endswith("No such device or address")
        assert (driver, mount) == (f"void {library_path}/usr/local/Ascend/driver/lib64/driver/libdcmi.so", "read-only")

    check("1", "davinci1")
    check("100", "vdavinci100")
    check("100-vir04", "vdavinci100", "--user", "1234:1234", "--cap-drop", "all")
    assert "unresolvable CDI devices" in start("0").stderr

    assert apply(node, layout("vir02"), cdi_library_path=True)["changed"]
    assert "unresolvable CDI devices" in start("100-vir04").stderr
    lib64 = "/usr/local/Ascend/driver/lib64"
    check("100-vir02", "vdavinci100", library_path=f"{lib64}/common:{lib64}/driver ")

    node.reboot("none")  # the spec now offers a vNPU that is gone
    stale = start("100")
    assert stale.returncode != 0 and "vdavinci100" in stale.stderr and not stale.stdout
