"""Reading a node's CDI spec, held to the rules of version 0.5.0 of the Container Device Interface."""

import json
import re

KIND = "npufleet.ascend/npu"
_LABEL = r"[A-Za-z]([A-Za-z0-9_.-]*[A-Za-z0-9])?"


def spec_file(node):
    return node.root / "etc/cdi/npufleet-ascend.json"


def _check_edits(edits):
    assert set(edits) <= {"env", "deviceNodes", "mounts", "hooks"}  # others need a later version
    assert all(re.match(r"[^=]+=", variable) for variable in edits.get("env", ()))
    for device in edits.get("deviceNodes", ()):
        assert set(device) <= {"path", "hostPath", "type", "major", "minor", "fileMode", "permissions", "uid", "gid"}
        assert device["path"].startswith("/")
    for mount in edits.get("mounts", ()):
        assert set(mount) <= {"hostPath", "containerPath", "options", "type"}
        assert mount["hostPath"].startswith("/") and mount["containerPath"].startswith("/")


def valid_spec(node):
    """The spec, once it has passed what an engine checks and is the only file there that an engine would read."""
    path = spec_file(node)
    assert [each for each in path.parent.iterdir() if each.suffix in (".json", ".yaml")] == [path]
    spec = json.loads(path.read_text())
    assert set(spec) <= {"cdiVersion", "kind", "devices", "containerEdits"}
    assert spec["cdiVersion"] == "0.5.0"
    vendor, kind = spec["kind"].split("/")
    assert re.fullmatch(_LABEL, vendor) and re.fullmatch(_LABEL, kind) and "." not in kind
    names = [device["name"] for device in spec["devices"]]
    assert names and len(set(names)) == len(names)
    for device in spec["devices"]:
        assert set(device) == {"name", "containerEdits"} and any(device["containerEdits"].values())
        assert re.fullmatch(r"[A-Za-z0-9]([A-Za-z0-9_.:-]*[A-Za-z0-9])?", device["name"])
        _check_edits(device["containerEdits"])
    _check_edits(spec["containerEdits"])
    return spec


def offered(node):
    """The names that an engine would resolve."""
    return [device["name"] for device in valid_spec(node)["devices"]] if spec_file(node).exists() else []
