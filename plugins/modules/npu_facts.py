#!/usr/bin/python
# Copyright the npufleet.ascend contributors
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: npu_facts
short_description: Gather facts about Ascend NPUs
version_added: 0.1.0
author:
  - npufleet.ascend contributors (@npufleet)
description:
  - Sets C(ansible_facts.ascend), and changes nothing.
  - Succeeds on every host. A sick chip or a call that hangs costs only the facts concerned.
  - To get these facts with C(gather_facts), add the module to the C(ansible_facts_modules) variable.
options:
  gather_subset:
    description:
      - Any of V(min), V(cann), V(sensors), V(processes), V(network), V(firmware) and V(all). V(!name) leaves one out.
      - V(min) is always gathered. V(firmware) is slow, since it asks each card's controller.
    type: list
    elements: str
    default: [min, cann]
extends_documentation_fragment:
  - npufleet.ascend.node
attributes:
  check_mode:
    description: Can say what would change, and change nothing.
    support: full
  diff_mode:
    description: Can show what changes when run with C(--diff).
    support: N/A
  facts:
    description: Returns C(ansible_facts), which update the host's facts.
    support: full
notes:
  - The driver tells only root about vNPUs.
"""

EXAMPLES = r"""
- name: Gather the default facts
  npufleet.ascend.npu_facts:

- name: Group hosts by their first chip's model
  ansible.builtin.group_by:
    key: npu_{{ ansible_facts.ascend.chips[0].model | default('none') | replace('-', '_') }}

- name: Gather everything but the slow part
  npufleet.ascend.npu_facts:
    gather_subset: [all, "!firmware"]
"""

RETURN = r"""
ansible_facts:
  description: >-
    The facts. A value that could not be read is V(null), with an entry in the nearest C(errors); one that the chip
    does not have is just V(null).
  type: dict
  returned: always
  contains:
    ascend:
      description: All that is known of the node's NPUs.
      type: dict
      contains:
        state:
          description: V(ready), V(no_hardware), V(no_driver) or V(error).
          type: str
        api:
          description: The generation of the driver's interface, V(v1) or V(v2).
          type: str
        driver_version:
          description: Such as V(25.5.1) or V(24.1.rc3).
          type: str
        errors:
          description: What went wrong node-wide.
          type: list
          elements: str
        vnpu_mode:
          description: Whether chips are split for V(container) or for V(vm) use.
          type: str
        vnpu_recover:
          description: Whether the driver saves vNPUs and restores them at boot.
          type: bool
        multi_die_policy:
          description: On an A3, V(union) or V(independent).
          type: str
        device_plugin_running:
          description: Whether the vendor's Kubernetes device plugin runs here.
          type: bool
        other_managers:
          description: Programs that destroy vNPUs on their own.
          type: list
          elements: dict
          contains:
            name:
              description: What it is.
              type: str
            pid:
              description: Its process id.
              type: int
        boot_file:
          description: The state of C(/etc/vnpu.cfg).
          type: dict
          contains:
            problem:
              description: Why the file cannot be used, if so.
              type: str
            well_formed:
              description: Whether the driver can save to it as it is.
              type: bool
            lines:
              description: The vNPUs that it names.
              type: list
              elements: dict
              contains:
                phy_id:
                  description: The chip.
                  type: int
                id:
                  description: The vNPU's id.
                  type: int
                template:
                  description: Its template.
                  type: str
                vgroup:
                  description: Its vGroup, on a 310P.
                  type: int
        lost_chips:
          description: Chips that the host has and the driver does not list.
          type: dict
          contains:
            count:
              description: How many.
              type: int
            phy_ids:
              description: Their physical ids, if all are known.
              type: list
              elements: int
            pci_addresses:
              description: Their addresses, if known.
              type: list
              elements: str
            families:
              description: Their families, if known.
              type: list
              elements: str
        cann:
          description: CANN installations, the one in use first.
          type: list
          elements: dict
          returned: subset V(cann)
          contains:
            path:
              description: Its folder.
              type: str
            package:
              description: Such as V(Ascend-cann-toolkit).
              type: str
            version:
              description: Such as V(8.3.RC2).
              type: str
            major:
              description: The version's first number.
              type: int
            minor:
              description: Its second number.
              type: int
            patch:
              description: Its third number, if it has one.
              type: int
            suffix:
              description: The rest, such as V(RC2).
              type: str
            components:
              description: The version of each component, by name.
              type: dict
            active:
              description: Whether the C(cann) or C(latest) link leads to it.
              type: bool
        chips:
          description: The chips, in order of physical id.
          type: list
          elements: dict
          contains:
            phy_id:
              description: The host-wide id, which layouts use.
              type: int
            logic_id:
              description: The id among the chips that this caller sees.
              type: int
            card_id:
              description: What C(npu-smi -i) takes. It can depend on who asks.
              type: int
            device_id:
              description: What C(npu-smi -c) takes.
              type: int
            family:
              description: V(310), V(310B), V(310P), V(910), V(910B), V(A3) or V(950).
              type: str
            model:
              description: Such as V(310P3), V(910B4-1) or V(910_9382).
              type: str
            chip_type:
              description: Usually V(Ascend).
              type: str
            chip_version:
              description: Such as V(V1).
              type: str
            board_id:
              description: The board, which decides a 910B's templates.
              type: int
            die_id:
              description: Identifies the chip itself.
              type: str
            pci_address:
              description: Shared by both chips of a 300I Duo.
              type: str
            numa_node:
              description: The nearest NUMA node.
              type: int
            cpu_affinity:
              description: The nearest CPUs, such as V(144-167).
              type: str
            ai_cores:
              description: All AI cores.
              type: int
            free_ai_cores:
              description: Those that no vNPU has.
              type: int
            memory_type:
              description: V(hbm) or V(ddr).
              type: str
            memory_mb:
              description: All memory.
              type: int
            health:
              description: V(ok), V(minor), V(major), V(critical) or V(absent).
              type: str
            health_codes:
              description: The faults that the chip reports.
              type: list
              elements: dict
              contains:
                code:
                  description: In hexadecimal.
                  type: str
                text:
                  description: The driver's words for it.
                  type: str
            errors:
              description: What could not be read on this chip.
              type: list
              elements: str
            partitionable:
              description: Whether this collection can split it. V(null) if the chip cannot be read.
              type: bool
            templates:
              description: The templates that it takes.
              type: list
              elements: str
            templates_that_fit:
              description: Those of which one more fits now.
              type: list
              elements: str
            device_share:
              description: Whether several containers may open it.
              type: bool
            vnpus:
              description: Its vNPUs. V(null) means unknown, never none.
              type: list
              elements: dict
              contains:
                id:
                  description: Unique on the node.
                  type: int
                phy_id:
                  description: Its chip.
                  type: int
                template:
                  description: Such as V(vir04).
                  type: str
                vgroup:
                  description: Its vGroup.
                  type: int
                ai_cores:
                  description: As read back.
                  type: int
                memory_mb:
                  description: As read back, which can be twice what the template's name says.
                  type: int
                device:
                  description: The device node on the host.
                  type: str
                in_use:
                  description: Whether anything shows a workload on it.
                  type: bool
                saved:
                  description: Whether it comes back after a reboot.
                  type: bool
                dynamic:
                  description: Whether the vendor's container runtime made it for C(ASCEND_VNPU_SPECS).
                  type: bool
                kubernetes_resource:
                  description: The name under which the device plugin offers it.
                  type: str
            holders:
              description: Who uses the chip or its vNPUs.
              type: list
              elements: dict
              contains:
                phy_id:
                  description: The chip.
                  type: int
                vnpu_id:
                  description: V(null) for the whole chip, and for a process that cannot be tied to a vNPU.
                  type: int
                pid:
                  description: The process, if known.
                  type: int
                command:
                  description: The start of its command line, without options.
                  type: str
                container:
                  description: The short id of its container.
                  type: str
                signs:
                  description: Any of V(flag), V(claim), V(context), V(device_node) and V(process_list).
                  type: list
                  elements: str
            capability_groups:
              description: On single-chip 310P cards.
              type: list
              elements: dict
              contains:
                id:
                  description: From 0 to 3.
                  type: int
                ai_cores:
                  description: A number, or V(remainder).
                  type: raw
                default:
                  description: Whether it is the default group.
                  type: bool
                usage_percent:
                  description: Use of its AI cores.
                  type: int
            platform:
              description: CANN's data on this model of chip.
              type: dict
              returned: subset V(cann)
              contains:
                soc_version:
                  description: Such as V(Ascend910_9382).
                  type: str
                short_soc_version:
                  description: Such as V(Ascend910_93).
                  type: str
                npu_arch:
                  description: Such as V(2201).
                  type: int
                cube_cores:
                  description: Of the whole chip.
                  type: int
                vector_cores:
                  description: Of the whole chip.
                  type: int
                block_size_bytes:
                  description: The unified buffer's block size.
                  type: int
                ffts_plus:
                  description: Whether it runs in FFTS+ mode.
                  type: bool
                mmad_abilities:
                  description: Those of CANN's 14 C(INST_MMAD_) names that it has.
                  type: list
                  elements: str
                mmad_raw:
                  description: The whole list in CANN's file, newer types included.
                  type: list
                  elements: str
            sensors:
              description: Readings.
              type: dict
              returned: subset V(sensors)
              contains:
                temperature_celsius:
                  description: Of the chip.
                  type: int
                power_watts:
                  description: Of the chip.
                  type: float
                card_power_watts:
                  description: On a 310P, which measures only the whole card.
                  type: float
                voltage_volts:
                  description: Of the chip.
                  type: float
                ai_core_mhz:
                  description: Now.
                  type: int
                ai_core_rated_mhz:
                  description: As rated.
                  type: int
                control_cpu_mhz:
                  description: Now.
                  type: int
                memory_mhz:
                  description: Now.
                  type: int
                ai_core_percent:
                  description: Utilisation.
                  type: int
                cube_percent:
                  description: Utilisation.
                  type: int
                vector_percent:
                  description: Utilisation.
                  type: int
                ai_cpu_percent:
                  description: Utilisation.
                  type: int
                control_cpu_percent:
                  description: Utilisation.
                  type: int
                memory_percent:
                  description: Utilisation.
                  type: int
                memory_used_mb:
                  description: An idle 910B uses 3 to 4 GB.
                  type: int
                ecc:
                  description: Memory errors.
                  type: dict
                  contains:
                    enabled:
                      description: Whether ECC is on.
                      type: bool
                    single_bit_errors:
                      description: Since boot.
                      type: int
                    double_bit_errors:
                      description: Since boot.
                      type: int
                    lifetime_single_bit_errors:
                      description: Ever.
                      type: int
                    lifetime_double_bit_errors:
                      description: Ever.
                      type: int
                    single_bit_isolated_pages:
                      description: Pages taken out of use.
                      type: int
                    double_bit_isolated_pages:
                      description: Pages taken out of use.
                      type: int
            processes:
              description: What runs on the chip.
              type: list
              elements: dict
              returned: subset V(processes)
              contains:
                pid:
                  description: On the host.
                  type: int
                memory_bytes:
                  description: Device memory that it has.
                  type: int
                vnpu_id:
                  description: Its vNPU, where known.
                  type: int
            network:
              description: Links.
              type: dict
              returned: subset V(network)
              contains:
                ip_address:
                  description: Of the RoCE port.
                  type: str
                roce_health:
                  description: V(ok), or the kind of failure. The driver needs a probe address, set with C(hccn_tool).
                  type: str
                super_pod:
                  description: On an A3 or a 950.
                  type: dict
                  contains:
                    sdid:
                      description: The chip's id in the super pod.
                      type: int
                    server_id:
                      description: This server.
                      type: int
                    pod_id:
                      description: The super pod.
                      type: int
                    pod_size:
                      description: Its size.
                      type: int
                topology:
                  description: The way to each other chip.
                  type: list
                  elements: dict
                  contains:
                    phy_id:
                      description: The other chip.
                      type: int
                    link:
                      description: V(sys), V(phb), V(pxb), V(pix), V(hccs), V(hccs_switch), V(sio) or V(ub).
                      type: str
            firmware:
              description: Versions and labels.
              type: dict
              returned: subset V(firmware)
              contains:
                version:
                  description: What the chip runs.
                  type: str
                mcu_version:
                  description: What the card's controller runs.
                  type: str
                compatible:
                  description: Whether the firmware suits the driver.
                  type: bool
                product_type:
                  description: Such as V(Atlas 300I Duo).
                  type: str
                product_name:
                  description: The part code.
                  type: str
                serial_number:
                  description: Of the card.
                  type: str
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._startup import quicken

quicken()

from ..module_utils._arguments import NODE, Request, run
from ..module_utils._facts.gather import DEFAULT_SUBSETS, choose_subsets, gather


def main() -> None:
    options = {"gather_subset": {"type": "list", "elements": "str", "default": DEFAULT_SUBSETS}}
    module = AnsibleModule({**options, **NODE}, supports_check_mode=True)
    try:
        subsets = choose_subsets(module.params["gather_subset"] or [])
    except ValueError as error:
        module.fail_json(msg=str(error))

    def work(request: Request, result: dict[str, Any]) -> None:
        result["ansible_facts"] = {"ascend": gather(request.root, request.timeout, subsets)}

    run(module, work)


if __name__ == "__main__":
    main()
