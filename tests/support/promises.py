"""What must hold of any run, judged from the simulator's state before and after it."""

import re


def identities(vnpus):
    return [(vnpu["id"], vnpu["template"], vnpu["vgroup"]) for vnpu in vnpus]


def boot_bytes(node):
    return node.boot_file.read_bytes() if node.boot_file.exists() else None


def saved_ids(node):
    """The live vNPUs that the boot file has a line for."""
    text = (boot_bytes(node) or b"").decode()
    return {vnpu["id"] for vnpu in node.vnpus() if re.search(rf"-f {vnpu['template']} -v {vnpu['id']}\b", text)}


class Before:
    def __init__(self, node):
        self.node, self.vnpus, self.boot_bytes = node, node.vnpus(), boot_bytes(node)
        self.held = {workload["device"] for workload in node.workloads() if workload["kind"] != "stale"}
        # Only a 310P lets a caller choose the vGroup, so only there can it be put back.
        self.fields = 3 if node.chips()[0]["name"].startswith("310P") else 2

    def same_vnpus(self):
        return [each[: self.fields] for each in identities(self.node.vnpus())] == [
            each[: self.fields] for each in identities(self.vnpus)
        ]

    def check(self, result):
        now = self.node.vnpus()
        assert [vnpu for vnpu in self.vnpus if vnpu["id"] in self.held and vnpu not in now] == [], result
        whole_and_held = self.held - {vnpu["phy_id"] for vnpu in self.vnpus}
        assert [vnpu for vnpu in now if vnpu["phy_id"] in whole_and_held] == [], result
        if result.get("killed"):
            return
        kept = {vnpu["id"] for chip in result["chips"] for vnpu in chip["kept"]}
        assert [vnpu for vnpu in self.vnpus if vnpu["id"] in kept and vnpu not in now] == [], result
        if result["vnpus"] is not None:
            listed = {chip["phy_id"] for chip in result["chips"] if chip["managed"]}
            listed |= {vnpu["phy_id"] for vnpu in result["vnpus"]}
            assert identities(result["vnpus"]) == identities(vnpu for vnpu in now if vnpu["phy_id"] in listed), result
        same = self.same_vnpus() and boot_bytes(self.node) == self.boot_bytes
        if not result["failed"]:
            assert result["changed"] == (not same), result
        elif result.get("rolled_back", True):
            assert same and not result["changed"], result
        else:
            assert result["changed"] and "NOT put back" in result["msg"], result
            if result["vnpus"] is not None:
                differing = {each[:2] for each in identities(now)} ^ {each[:2] for each in identities(self.vnpus)}
                assert all(f"{vnpu_id} ({template})" in result["msg"] for vnpu_id, template in differing), result
