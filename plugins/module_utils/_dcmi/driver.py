"""What partitioning needs from the driver, in Python's types and alike on V1 and V2."""

from __future__ import annotations

from typing import Any, Iterable, NamedTuple

from .codes import INVALID_PARAMETER, DriverError
from .session import Buffer, Session

ALL_ONES = 0xFFFFFFFF  # the driver's "unset" on output and "choose for me" on input
_DESTROY_ALL = 65535
_MAX_CARDS = _MAX_PROCESSES = 64
_VNPU_QUERIES = 52
_ONE_VNPU, _TOTALS = 0, 1


class Address(NamedTuple):
    """The four numbers of a chip. V2 has no cards."""

    phy_id: int
    logic_id: int
    card_id: int | None
    device_id: int | None

    @property
    def key(self) -> tuple[int, ...]:
        """The leading arguments of a call about this chip."""
        return (self.logic_id,) if self.card_id is None or self.device_id is None else (self.card_id, self.device_id)


class LiveVnpu(NamedTuple):
    id: int
    template: str
    vgroup: int | None
    memory_mb: int | None
    flagged: bool
    container: str | None
    resources: tuple[int | None, ...]  # in the catalog's order, AI cores first


def known(value: float, bits: int = 32) -> int | None:
    """None for the all-ones and -1.0 that fill every field which the driver does not set."""
    return int(value) if 0 <= value < 2**bits - 1 else None


def blank(function: str) -> DriverError:
    return DriverError(f"the driver reported success for {function} and gave no usable answer")


class Driver(Session):
    def list_chips(self) -> tuple[list[Address], list[DriverError]]:
        """The chips that the driver can address, and an error for each that it cannot."""
        count, ids = self.buffer("int"), self.buffer("int", _MAX_CARDS)
        self.call("get_card_list", (), *((count, ids) if self.api == "v1" else (ids, count)), _MAX_CARDS)
        chips: list[Address] = []
        errors = []
        for listed in ids.at[0 : max(0, min(count.at[0], _MAX_CARDS))]:
            try:
                if listed < 0:
                    raise DriverError(f"the driver lists a card as {listed}, as it does when a chip fails to start")
                if self.api == "v2":
                    chips.append(self._address(listed, None, None))
                    continue
                devices = self.number("get_device_num_in_card", (listed,), c_type="int")
                if devices < 1:
                    raise DriverError(f"card {listed} lists no chip")
            except DriverError as error:
                errors.append(error)
                continue
            for device_id in range(devices):
                try:
                    chips.append(
                        self._address(self._id("get_device_logic_id", (), listed, device_id), listed, device_id)
                    )
                except DriverError as error:
                    errors.append(error)
        found = []
        for phy_id in sorted({chip.phy_id for chip in chips}):
            claimants = [chip for chip in chips if chip.phy_id == phy_id]
            true = claimants if len(claimants) == 1 else self._true_claimant(claimants)
            found += true
            for chip in (chip for chip in claimants if chip not in true):
                dead = f"device {chip.device_id} of card {chip.card_id} has failed to start"
                errors.append(DriverError(dead if true else f"more than one chip claims physical id {phy_id}"))
        return found, errors

    def _true_claimant(self, claimants: list[Address]) -> list[Address]:
        """A dead die keeps logic id 0, so it answers as the first chip does, which knows the card that it is on."""
        if {chip.logic_id for chip in claimants} != {0}:
            return []
        try:
            slot = self._board(claimants[0])[1]
        except DriverError:
            return []
        return [chip for chip in claimants if chip.card_id == slot][:1]

    def _address(self, logic_id: int, card_id: int | None, device_id: int | None) -> Address:
        return Address(self._id("get_device_phyid_from_logicid", (logic_id,)), logic_id, card_id, device_id)

    def _id(self, name: str, before: tuple[int, ...], *after: int) -> int:
        result = self.buffer("int")
        result.at[0] = -1  # zero would pass for an answer
        self.call(name, before, result, *after)
        if result.at[0] < 0:
            raise blank(name)
        return int(result.at[0])

    def chip_info(self, chip: Address) -> dict[str, Any]:
        try:
            info = self.struct("get_device_chip_info_v2", chip.key, "dcmi_chip_info_v2")
            npu_name = self.text(info.at.npu_name)
        except DriverError as error:
            if not error.unsupported or self.api == "v2":
                raise
            info, npu_name = self.struct("get_device_chip_info", chip.key, "dcmi_chip_info"), ""
        if not self.text(info.at.chip_name):
            raise blank("the chip's name")
        return {
            "name": self.text(info.at.chip_name),
            "npu_name": npu_name,
            "type": self.text(info.at.chip_type),
            "version": self.text(info.at.chip_ver),
            "ai_cores": known(info.at.aicore_cnt) or None,
        }

    def _board(self, chip: Address) -> tuple[int, int]:
        """Its id and its slot."""
        info = self.buffer("struct dcmi_board_info")
        info.at.board_id = ALL_ONES
        self.call("get_device_board_info", chip.key, info)
        if info.at.board_id == ALL_ONES:
            raise blank("the board id")
        return int(info.at.board_id), int(info.at.slot_id)

    def board_id(self, chip: Address) -> int:
        return self._board(chip)[0]

    def pci(self, chip: Address) -> tuple[str, int]:
        """The chip's PCI address and device id."""
        buffer = self.struct("get_device_pcie_info_v2", chip.key, "dcmi_pcie_info_all")
        info = buffer.at
        if not any(buffer.memory):
            raise blank("the PCI address")
        return f"{info.domain:04x}:{info.bdf_busid:02x}:{info.bdf_deviceid:02x}.{info.bdf_funcid:x}", info.deviceid

    def processes(self, chip: Address) -> dict[int, int]:
        """Pid to bytes of device memory."""
        found, count = self.buffer("struct dcmi_proc_mem_info", _MAX_PROCESSES), self.buffer("int")
        self.call("get_device_resource_info", chip.key, found, count)
        return {each.proc_id: each.proc_mem_usage for each in found.at[0 : max(0, min(count.at[0], _MAX_PROCESSES))]}

    def device_info(self, chip: Address, command: int, subcommand: int, result: Buffer) -> Any:
        size = self.buffer("unsigned int")
        size.at[0] = result.size  # never more: the driver fills all that it is offered
        self.call("get_device_info", chip.key, command, subcommand, result, size)
        return result.at

    def vnpu_totals(self, chip: Address) -> tuple[int, list[int]]:
        """The chip's AI cores and the ids of its vNPUs."""
        buffer = self.buffer("struct dcmi_soc_total_resource")
        total = self.device_info(chip, _VNPU_QUERIES, _TOTALS, buffer)
        if not known(total.computing.aic) or total.vdev_num > len(total.vdev_id):
            raise blank("the list of vNPUs")
        return int(total.computing.aic), list(total.vdev_id[0 : total.vdev_num])

    def vnpu(self, chip: Address, vnpu_id: int) -> LiveVnpu:
        buffer = self.buffer("struct dcmi_vdev_query_stru")
        buffer.at.vdev_id = vnpu_id
        info = self.device_info(chip, _VNPU_QUERIES, _ONE_VNPU, buffer).query_info
        computing, media = info.computing, info.media
        if not known(computing.aic) or not self.text(info.name):
            raise blank(f"vNPU {vnpu_id}")
        units = map(known, (media.vpc, media.vdec, media.jpegd, media.venc, media.jpege))
        return LiveVnpu(
            id=vnpu_id,
            template=self.text(info.name),
            vgroup=known(info.base.vfg_id),  # the field of the same name in `info` is never set
            memory_mb=known(computing.memory_size),
            # Some drivers show a container that is attached, and not yet working, by its id alone.
            flagged=bool(known(info.is_container_used) or 0 < info.container_id < 2**48),
            container=f"{info.container_id:012x}" if known(info.container_id, 48) else None,
            resources=(int(computing.aic), known(computing.device_aicpu, 16), *units),
        )

    def vnpus(self, chip: Address, unchanged: Iterable[LiveVnpu] = ()) -> tuple[int, list[LiveVnpu]]:
        """The chip's AI cores and its vNPUs. Those in `unchanged` are not asked about again."""
        cores, ids = self.vnpu_totals(chip)
        cached = {vnpu.id: vnpu for vnpu in unchanged}
        found = []
        for vnpu_id in sorted(ids):
            try:
                found.append(cached.get(vnpu_id) or self.vnpu(chip, vnpu_id))
            except DriverError as error:
                if error.unsupported:
                    raise DriverError(str(error)) from None  # it exists, so this is no chip without vNPUs
                if error.code != INVALID_PARAMETER or vnpu_id in self.vnpu_totals(chip)[1]:
                    raise
        return cores, found

    def create_vnpu(self, chip: Address, template: str, vnpu_id: int, vgroup: int | None) -> int | None:
        """The id that the driver says it used."""
        request, made = self.buffer("struct dcmi_create_vdev_res_stru"), self.buffer("struct dcmi_create_vdev_out")
        request.at.vdev_id = vnpu_id
        request.at.vfg_id = ALL_ONES if vgroup is None else vgroup
        request.at.template_name = template.encode()
        self.call("create_vdevice", chip.key, request, made)
        return known(made.at.vdev_id) or None

    def destroy_vnpu(self, chip: Address, vnpu_id: int) -> None:
        if vnpu_id == _DESTROY_ALL:
            raise DriverError(f"id {vnpu_id} would destroy every vNPU of the chip and erase every chip's boot lines")
        self.call("set_destroy_vdevice", chip.key, vnpu_id)
