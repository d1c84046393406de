"""The declared types of the facts that only npu_facts gathers. For the type checker alone, like shapes.py."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing import NotRequired, TypedDict

    class HealthCode(TypedDict):
        code: str
        text: str | None

    class GroupFacts(TypedDict):
        id: int
        ai_cores: int | str
        default: bool
        usage_percent: NotRequired[int | None]

    class Cann(TypedDict):
        path: str
        package: str | None
        version: str
        major: int | None
        minor: int | None
        patch: int | None
        suffix: str | None
        components: dict[str, str]
        active: bool

    class Platform(TypedDict):
        soc_version: str | None
        short_soc_version: str | None
        npu_arch: int | None
        cube_cores: int
        vector_cores: int
        block_size_bytes: int
        ffts_plus: bool
        mmad_abilities: list[str]
        mmad_raw: list[str]

    class Process(TypedDict):
        pid: int
        memory_bytes: int | None
        vnpu_id: int | None

    class Link(TypedDict):
        phy_id: int
        link: str | None

    class Network(TypedDict):
        ip_address: str | None
        roce_health: str | None
        super_pod: dict[str, int | None] | None
        topology: list[Link] | None

    class Firmware(TypedDict):
        version: str | None
        compatible: bool | None
        product_type: str | None
        mcu_version: str | None
        product_name: str | None
        serial_number: str | None

    class ChipDetails(TypedDict, total=False):
        """What npu_facts adds to a chip, and planning has no use for."""

        chip_type: str | None
        chip_version: str | None
        die_id: str | None
        numa_node: int | None
        cpu_affinity: str | None
        memory_type: str | None
        health: str | None
        health_codes: list[HealthCode] | None
        free_ai_cores: int | None
        templates_that_fit: list[str] | None
        device_share: bool | None
        device_share_at_boot: bool | None
        capability_groups: list[GroupFacts] | None
        platform: Platform | None
        sensors: dict[str, Any]  # numbers by name, and `ecc`
        processes: list[Process] | None
        network: Network
        firmware: Firmware
