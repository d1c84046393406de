"""Host variables go where Ansible obeys them, and take nothing of the user's away."""

import pytest
import yaml

from ansible_collections.npufleet.ascend.plugins.module_utils._errors import AscendError
from ansible_collections.npufleet.ascend.plugins.module_utils._planning.model import Node
from ansible_collections.npufleet.ascend.plugins.plugin_utils._export.host_vars import target_file
from ansible_collections.npufleet.ascend.plugins.plugin_utils._export.ignoring import as_it_is
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.intent import Intent
from ansible_collections.npufleet.ascend.plugins.plugin_utils._fleet.store import complete
from support.saved_fleets import chip_facts, entry

# As export of release 0.1.0 wrote it.
FIRST_RELEASE = """\
# Written by npufleet.ascend.export, which replaces this file unless it has been edited. Checksum: 1f42b2425339
---
vnpu_layout:
  - {chips: "0-2", split: 1}
"""


def pinned():
    chips = [chip_facts("310p", 0, [("vir01", 2)]), *(chip_facts("310p", phy_id) for phy_id in (1, 2, 4))]
    unread = chip_facts("310p", 3, partitionable=None) | {"vnpus": None}
    saved = entry([*chips, unread, chip_facts("310p", 5, [("vir02", 0)])])["facts"]
    facts = complete({**saved, "chips": saved["chips"][:-1]})  # the boot file still has chip 5
    return as_it_is(Intent("n"), Node.from_facts(facts))


def lay_out(folder, files):
    for name, text in files.items():
        path = folder / "host_vars" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_the_file_holds_the_rules_and_says_why_a_chip_is_ignored():
    text = pinned().render()
    assert yaml.safe_load(text)["vnpu_layout"] == pinned().rules()
    assert pinned().rules() == [
        {"chips": 5, "ignore": True},
        {"chips": 3, "ignore": True},
        {"chips": "1-2,4", "split": 1},
        {"chips": 0, "vnpus": [{"template": "vir01", "id": 100, "vgroup": 2}]},
    ]
    assert "# could not be read\n  - {chips: 3, ignore: true}\n" in text


@pytest.mark.parametrize(
    ("files", "target"),
    [
        ({}, "n.yml"),
        ({"n.yml": FIRST_RELEASE}, "n.yml"),
        ({"n.yml": "\ufeff" + pinned().render().replace("\n", "\r\n")}, "n.yml"),
        ({"n/main.yml": "vnpu_layout: halves", "n/vault.yml": "$ANSIBLE_VAULT;1.1;AES256\n00"}, "n/vnpu.yml"),
        ({"n/vnpu.yml": FIRST_RELEASE, "n/z.yml": "# vnpu_layout\nvnpu_layouts: {}\nkey: !vault x"}, "n/vnpu.yml"),
        ({"n/z.yml~": "vnpu_layout: a", "n/z.bak": "vnpu_layout: a"}, "n/vnpu.yml"),
    ],
)
def test_the_target(tmp_path, files, target):
    lay_out(tmp_path, files)
    assert target_file(tmp_path, "n") == tmp_path / "host_vars" / target


@pytest.mark.parametrize(
    ("files", "message"),
    [
        *(({name: "rack: 4"}, "Make it a folder: .*n/main.yml") for name in ("n", "n.yml", "n.yaml", "n.json")),
        ({"n.yml": FIRST_RELEASE + "rack: 4\n"}, "has been edited"),
        ({"n/vnpu.yml": "rack: 4"}, "Rename it"),
        ({"n/z.json": '{"vnpu_layout": "a"}'}, "z.json sets vnpu_layout"),
        ({"n/work/a": "vnpu_layout: a"}, "work/a sets vnpu_layout"),
        ({"n/z.yml": "$ANSIBLE_VAULT;1.1;AES256\n00"}, "is encrypted"),
    ],
)
def test_a_file_of_the_users_is_refused(tmp_path, files, message):
    lay_out(tmp_path, files)
    with pytest.raises(AscendError, match=message) as caught:
        target_file(tmp_path, "n")
    assert caught.value.reason == "refused"
