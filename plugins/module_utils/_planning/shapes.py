"""The declared types of facts and results. Python 3.7 has no TypedDict, so they exist for the type checker alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Literal, NotRequired, TypedDict

    from .detail_shapes import Cann, ChipDetails

    Sign = Literal["flag", "claim", "context", "device_node", "process_list"]
    Step = Literal["start", "list", "chip", "mode", "other"]
    State = Literal["ready", "no_hardware", "no_driver", "error"]

    class Holder(TypedDict):
        phy_id: int
        vnpu_id: int | None
        pid: int | None
        command: str | None
        container: str | None
        signs: list[Sign]

    class Manager(TypedDict):
        name: str
        pid: int
        conflict: NotRequired[str]  # what it does that rules vNPUs out; absent in facts saved by 0.1.0
        dynamic: NotRequired[bool]  # it makes and destroys vNPUs itself

    class Fault(TypedDict):
        """An entry of `errors` with its kind, for code to act on."""

        step: Step
        phy_id: int | None
        reason: str
        crashed: bool
        text: str

    class LineFacts(TypedDict):
        phy_id: int
        id: int
        template: str
        vgroup: int | None

    class BootFileFacts(TypedDict):
        problem: str | None
        write_problem: str | None
        well_formed: bool | None
        lines: list[LineFacts] | None
        doubled_ids: list[int]
        restored_by: Literal["unit", "driver"] | None

    class CdiFacts(TypedDict):
        present: bool
        current: bool
        library_path: bool
        devices: list[str]
        write_problem: str | None

    class LostChips(TypedDict):
        count: int
        phy_ids: list[int]
        pci_addresses: list[str]
        families: list[str]

    class VnpuFacts(TypedDict):
        id: int
        phy_id: int
        template: str
        vgroup: int | None
        ai_cores: int
        memory_mb: int | None
        device: str
        device_owner: str | None
        device_group: str | None
        device_mode: str | None
        cdi_name: str
        in_use: bool
        saved: bool | None
        dynamic: bool
        kubernetes_resource: str | None

    class ChipFacts(ChipDetails):
        phy_id: int
        logic_id: int
        card_id: int | None
        device_id: int | None
        family: str | None
        model: str | None
        board_id: int | None
        pci_address: str | None
        ai_cores: int | None
        memory_mb: NotRequired[int | None]
        partitionable: bool | None
        templates: list[str] | None
        vnpus: list[VnpuFacts] | None
        holders: list[Holder]
        errors: list[str]

    class Facts(TypedDict):
        state: State
        api: str | None
        driver_version: str | None
        errors: list[str]
        faults: list[Fault]
        vnpu_mode: Literal["container", "vm"] | None
        vnpu_recover: bool | None
        has_recovery_calls: bool
        boot_file: BootFileFacts
        cdi: CdiFacts
        unfinished_rollout: bool
        other_managers: list[Manager]
        device_plugin_running: bool | None
        lost_chips: LostChips
        chips: list[ChipFacts]
        changing: NotRequired[bool]
        multi_die_policy: NotRequired[str | None]
        multi_die_policy_recover: NotRequired[bool | None]
        multi_die_policy_at_boot: NotRequired[str | None]
        device_share_recover: NotRequired[bool | None]
        cann: NotRequired[list[Cann]]

    class Slice(TypedDict):
        """A vNPU in a plan."""

        id: int
        template: str
        vgroup: int | None

    class ChipResult(TypedDict):
        phy_id: int
        family: str | None
        model: str | None
        managed: bool
        kept: list[Slice]
        created: list[Slice]
        destroyed: list[Slice]

    class Deferred(TypedDict):
        phy_id: int
        holders: list[Holder]

    class ChipChange(TypedDict):
        """A chip in a saved plan."""

        phy_id: int
        model: str | None
        before: list[Slice]
        after: list[Slice]

    class LayoutResult(TypedDict, total=False):
        """What vnpu_layout returns, and the controller works out from facts."""

        changed: bool
        failed: bool
        reason: str
        msg: str
        impact: str
        chips: list[ChipResult]
        drift: list[str]
        deferred: list[Deferred]
        lost_chips: int
        holders: list[Holder]
        workloads: list[Holder]
        vnpus: list[VnpuFacts] | None
        unfinished_rollout: bool
        boot_id: str | None
        rolled_back: bool
        differs_from_layout: bool


def empty_facts(state: State, errors: list[str]) -> Facts:
    """Also the value of each fact in a file that was saved before the fact existed."""
    return {
        "state": state,
        "api": None,
        "driver_version": None,
        "errors": errors,
        "faults": [],
        "vnpu_mode": None,
        "vnpu_recover": None,
        "has_recovery_calls": True,
        "boot_file": {
            "problem": None,
            "write_problem": None,
            "well_formed": None,
            "lines": None,
            "doubled_ids": [],
            "restored_by": None,
        },
        "cdi": {"present": False, "current": False, "library_path": False, "devices": [], "write_problem": None},
        "unfinished_rollout": False,
        "other_managers": [],
        "device_plugin_running": None,
        "lost_chips": {"count": 0, "phy_ids": [], "pci_addresses": [], "families": []},
        "chips": [],
    }
