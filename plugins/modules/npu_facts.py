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
  - Sets C(ansible_facts.ascend), which describes the node's Ascend chips, the virtual NPUs (vNPUs) that they are split
    into, and the workloads that use them.
  - Changes no chip and no setting, and succeeds on every host. A failing chip or a call that hangs leaves only
    the facts concerned empty, and says why in C(errors).
  - To get these facts with C(gather_facts), add the module to the C(ansible_facts_modules) variable.
options:
  gather_subset:
    description:
      - Which facts to gather. Give any of V(min), V(cann), V(sensors), V(processes), V(network), V(firmware) and
        V(all). Put V(!) before a name to leave that subset out.
      - V(min) is always gathered. V(firmware) can be slow, since it asks each card's controller.
    type: list
    elements: str
    default: [min, cann]
extends_documentation_fragment:
  - npufleet.ascend.node
  - npufleet.ascend.modes
attributes:
  diff_mode:
    support: N/A
  facts:
    description: Returns C(ansible_facts), which update the host's facts.
    support: full
notes:
  - Use C(become), since the driver tells only root about vNPUs.
  - The driver's library writes logs whenever it is used, in check mode too. As root they are
    C(/var/log/nputools_LOG_*.log). Without root it creates C(var/log) in the user's home folder and writes them there.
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
    The facts. A value that the chip does not have is V(null). So is one that could not be read, and then the chip's
    or the node's C(errors) says why.
  type: dict
  returned: always
  contains:
    ascend:
      description: All that is known of the node's NPUs.
      type: dict
      contains:
        state:
          description: >-
            V(ready) if the driver lists a chip, V(no_hardware) on a host without NPUs, V(no_driver) if it has NPUs
            and no usable driver, and V(error) if the driver fails or has lost every chip.
          type: str
        api:
          description: The generation of the driver's interface, V(v1) or V(v2).
          type: str
        driver_version:
          description: The driver's version, such as V(25.5.1) or V(24.1.rc3).
          type: str
        errors:
          description: What could not be read, apart from the errors of single chips.
          type: list
          elements: str
        faults:
          description: The failed calls of the main reading, in a form that a task can act on.
          type: list
          elements: dict
          contains:
            step:
              description: What was being read. One of V(start), V(list), V(chip), V(mode) and V(other).
              type: str
            phy_id:
              description: The chip concerned, if it was one chip.
              type: int
            reason:
              description: The kind of failure, such as V(permission), V(timeout) or V(driver_error).
              type: str
            crashed:
              description: Whether the driver's library crashed in the call.
              type: bool
            text:
              description: The message.
              type: str
        vnpu_mode:
          description: Whether chips are split for V(container) or for V(vm) use.
          type: str
        vnpu_recover:
          description: Whether the driver saves each new vNPU in the boot file.
          type: bool
        has_recovery_calls:
          description: >-
            Whether the library has the calls that save vNPUs. One that lacks them is too old to create vNPUs safely.
          type: bool
        device_share_recover:
          description: Whether the driver saves changes to chip sharing in C(/etc/device_share.cfg).
          type: bool
        multi_die_policy:
          description: >-
            On an A3, whether a container must be given both dies of a card (V(union)) or may have one
            (V(independent)).
          type: str
        multi_die_policy_recover:
          description: On an A3, whether the driver saves changes to the die policy in C(/etc/multi_die_policy.cfg).
          type: bool
        multi_die_policy_at_boot:
          description: On an A3, the die policy that the node will have after a reboot.
          type: str
        device_plugin_running:
          description: Whether the vendor's Kubernetes device plugin runs here.
          type: bool
        other_managers:
          description: >-
            Running programs that destroy vNPUs on their own, or cannot work with split chips. A layout that splits a
            chip is refused while one runs.
          type: list
          elements: dict
          contains:
            name:
              description: The program.
              type: str
            pid:
              description: Its process id.
              type: int
            conflict:
              description: What it does that rules vNPUs out.
              type: str
            dynamic:
              description: Whether it creates and destroys vNPUs itself.
              type: bool
        unfinished_rollout:
          description: Whether a rollout began on this node and did not finish. The next rollout completes it.
          type: bool
        changing:
          description:
            - Whether vNPUs were being restored after a boot, or another run had the node, while it was read.
            - The vNPUs in these facts may then be only some of those that the node is meant to have.
          type: bool
          version_added: 0.2.0
        boot_file:
          description: The state of the boot file, C(/etc/vnpu.cfg), which lists the vNPUs to create after a reboot.
          type: dict
          contains:
            problem:
              description: Why the file cannot be used. V(null) if it can.
              type: str
            write_problem:
              description: Why the file cannot be written, such as a full or read-only file system. V(null) if it can.
              type: str
            well_formed:
              description: Whether the driver can save to it as it is.
              type: bool
            lines:
              description: The vNPUs that it lists.
              type: list
              elements: dict
              contains:
                phy_id:
                  description: The physical id of the vNPU's chip.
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
            doubled_ids:
              description: >-
                The vNPUs that are listed more than once. Each copy delays the next boot, and applying a layout
                removes it.
              type: list
              elements: int
            restored_by:
              description: >-
                Who creates the listed vNPUs at boot. V(unit) is the systemd unit from the C(prepare) playbook, and
                V(driver) is the vendor's boot script. V(null) means that nothing is known to.
              type: str
        cdi:
          description: >-
            The state of C(/etc/cdi/npufleet-ascend.json), the Container Device Interface (CDI) spec from which Docker
            and Podman learn the node's chips and vNPUs.
          type: dict
          contains:
            present:
              description: Whether the spec exists.
              type: bool
            current:
              description: Whether it matches the node's chips and vNPUs.
              type: bool
            library_path:
              description: Whether it sets C(LD_LIBRARY_PATH) in containers.
              type: bool
            devices:
              description: The devices that it offers.
              type: list
              elements: str
            write_problem:
              description: Why it cannot be written. V(null) if it can.
              type: str
        lost_chips:
          description: >-
            Chips that the driver does not list, although they are on the PCI bus or have lines in the boot file.
          type: dict
          contains:
            count:
              description: How many chips are lost.
              type: int
            phy_ids:
              description: Their physical ids, if all are known.
              type: list
              elements: int
            pci_addresses:
              description: Their PCI addresses. Empty if not all are known, as when a card has left the bus.
              type: list
              elements: str
            families:
              description: Their families, if known.
              type: list
              elements: str
        cann:
          description: The installations of CANN, the vendor's software toolkit. The one in use comes first.
          type: list
          elements: dict
          returned: subset V(cann)
          contains:
            path:
              description: Its folder.
              type: str
            package:
              description: The package's name, such as V(Ascend-cann-toolkit).
              type: str
            version:
              description: The release, such as V(8.3.RC2).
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
              description: >-
                The physical id, by which layouts and modules name the chip. It is the N of C(/dev/davinciN), except
                on a 950.
              type: int
            logic_id:
              description: The chip's position among those that this caller sees. It differs inside a container.
              type: int
            card_id:
              description: >-
                The chip's card, as C(npu-smi -i) takes it. On a 310 or 310P it differs in a container or a virtual
                machine.
              type: int
            device_id:
              description: The chip's position on its card, as C(npu-smi -c) takes it.
              type: int
            family:
              description: The product family. One of V(310), V(310B), V(310P), V(910), V(910B), V(A3) and V(950).
              type: str
            model:
              description: The model, such as V(310P3), V(910B4-1) or V(910_9382).
              type: str
            chip_type:
              description: The type that the driver gives, usually V(Ascend).
              type: str
            chip_version:
              description: The hardware revision, such as V(V1).
              type: str
            board_id:
              description: The kind of board. It decides which templates a 910B takes.
              type: int
            die_id:
              description: A serial number of the chip itself.
              type: str
            pci_address:
              description: The PCI address. Both chips of a 300I Duo card have the same.
              type: str
            numa_node:
              description: The nearest NUMA node.
              type: int
            cpu_affinity:
              description: The nearest CPUs, such as V(144-167).
              type: str
            ai_cores:
              description: The number of AI cores, the compute units that vNPUs divide among them.
              type: int
            free_ai_cores:
              description: The number of AI cores that no vNPU has.
              type: int
            memory_type:
              description: The kind of memory that workloads use, V(hbm) or V(ddr).
              type: str
            memory_mb:
              description: The size of that memory.
              type: int
            health:
              description: V(ok), an alarm level (V(minor), V(major) or V(critical)), or V(absent).
              type: str
            health_codes:
              description: The faults that the chip reports.
              type: list
              elements: dict
              contains:
                code:
                  description: The fault's code, in hexadecimal.
                  type: str
                text:
                  description: The driver's words for it.
                  type: str
            errors:
              description: What could not be read on this chip.
              type: list
              elements: str
            partitionable:
              description: >-
                Whether this collection can split the chip into vNPUs with this driver. V(null) if the chip cannot be
                read.
              type: bool
            templates:
              description: >-
                The templates that the chip takes. A template is a named size of vNPU, such as V(vir04) for four AI
                cores.
              type: list
              elements: str
            templates_that_fit:
              description: The templates of which one more vNPU would fit on the chip now.
              type: list
              elements: str
            device_share:
              description: Whether several containers may open the whole chip at once.
              type: bool
            device_share_at_boot:
              description: >-
                Whether the chip will be shared after a reboot. That takes a saved line, and something that applies it
                at boot.
              type: bool
            vnpus:
              description: >-
                The virtual NPUs that the chip is split into. A whole chip has an empty list, and V(null) means that
                they could not be read.
              type: list
              elements: dict
              contains:
                id:
                  description: The vNPU's id, which is unique on the node.
                  type: int
                phy_id:
                  description: The physical id of its chip.
                  type: int
                template:
                  description: Its template, such as V(vir04).
                  type: str
                vgroup:
                  description: Its vGroup, the group of AI cores in which the driver placed it.
                  type: int
                ai_cores:
                  description: The number of AI cores that the driver reports for it.
                  type: int
                memory_mb:
                  description: >-
                    The memory that the driver reports for it, which can differ from the size in the template's name.
                  type: int
                device:
                  description: Its device node on the host, such as C(/dev/vdavinci100).
                  type: str
                device_owner:
                  description: The user who owns that device node.
                  type: str
                device_group:
                  description: The group of that device node.
                  type: str
                device_mode:
                  description: The permissions of that device node, such as V(0660).
                  type: str
                cdi_name:
                  description: >-
                    The name to give to C(docker run --device) or C(podman run --device), once the node has a CDI
                    spec.
                  type: str
                in_use:
                  description: Whether it has a holder.
                  type: bool
                saved:
                  description: >-
                    Whether it comes back after a reboot. That takes a line in the boot file, and something that
                    applies the file at boot.
                  type: bool
                dynamic:
                  description: Whether the vendor's container runtime made it for C(ASCEND_VNPU_SPECS).
                  type: bool
                kubernetes_resource:
                  description: The resource name under which the vendor's Kubernetes device plugin offers it.
                  type: str
            holders:
              description: >-
                The processes and containers that use the chip or its vNPUs. Nothing that has a holder is destroyed or
                split.
              type: list
              elements: dict
              contains:
                phy_id:
                  description: The chip's physical id.
                  type: int
                vnpu_id:
                  description: >-
                    The vNPU in use. V(null) for the whole chip, and for a process that cannot be tied to a vNPU.
                  type: int
                pid:
                  description: The process id on the host, if known.
                  type: int
                command:
                  description: >-
                    The program and its script or module. Arguments are left out, since they can hold secrets.
                  type: str
                container:
                  description: The short id of its container.
                  type: str
                signs:
                  description: >-
                    How the use shows. V(flag) is the driver's in-use flag, V(claim) a container's claim in the
                    kernel, V(context) an open compute context, V(device_node) the device in a container's C(/dev),
                    and V(process_list) the driver's list of processes.
                  type: list
                  elements: str
            capability_groups:
              description: On single-chip 310P cards, the groups made with M(npufleet.ascend.capability_group).
              type: list
              elements: dict
              contains:
                id:
                  description: The group's id, from 0 to 3.
                  type: int
                ai_cores:
                  description: The number of its AI cores, or V(remainder) for those that no other group has.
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
                  description: CANN's name for the model, such as V(Ascend910_9382).
                  type: str
                short_soc_version:
                  description: CANN's name for the family, such as V(Ascend910_93).
                  type: str
                npu_arch:
                  description: The architecture's number, such as V(2201).
                  type: int
                cube_cores:
                  description: The number of matrix units in the whole chip.
                  type: int
                vector_cores:
                  description: The number of vector units in the whole chip.
                  type: int
                block_size_bytes:
                  description: The unified buffer's block size.
                  type: int
                ffts_plus:
                  description: Whether it runs in FFTS+ mode.
                  type: bool
                mmad_abilities:
                  description: The data types that it can multiply matrices in, by CANN's 14 C(INST_MMAD_) names.
                  type: list
                  elements: str
                mmad_raw:
                  description: The whole list in CANN's file, newer types included.
                  type: list
                  elements: str
            sensors:
              description: The chip's present readings.
              type: dict
              returned: subset V(sensors)
              contains:
                temperature_celsius:
                  description: The chip's temperature.
                  type: int
                power_watts:
                  description: The chip's power draw.
                  type: float
                card_power_watts:
                  description: The whole card's power draw, on a 310P, which measures only that.
                  type: float
                voltage_volts:
                  description: The chip's voltage.
                  type: float
                ai_core_mhz:
                  description: The present frequency of the AI cores.
                  type: int
                ai_core_rated_mhz:
                  description: The rated frequency of the AI cores.
                  type: int
                control_cpu_mhz:
                  description: The frequency of the chip's control CPU.
                  type: int
                memory_mhz:
                  description: The frequency of the memory.
                  type: int
                ai_core_percent:
                  description: The utilisation of the AI cores.
                  type: int
                cube_percent:
                  description: The utilisation of the matrix units.
                  type: int
                vector_percent:
                  description: The utilisation of the vector units.
                  type: int
                ai_cpu_percent:
                  description: The utilisation of the chip's AI CPUs.
                  type: int
                control_cpu_percent:
                  description: The utilisation of the chip's control CPU.
                  type: int
                memory_percent:
                  description: The utilisation of the memory.
                  type: int
                memory_used_mb:
                  description: The memory in use. An idle 910B uses 3 to 4 GB.
                  type: int
                ecc:
                  description: Memory errors.
                  type: dict
                  contains:
                    enabled:
                      description: Whether ECC is on.
                      type: bool
                    single_bit_errors:
                      description: Single-bit errors since boot.
                      type: int
                    double_bit_errors:
                      description: Double-bit errors since boot.
                      type: int
                    lifetime_single_bit_errors:
                      description: Single-bit errors in the chip's life.
                      type: int
                    lifetime_double_bit_errors:
                      description: Double-bit errors in the chip's life.
                      type: int
                    single_bit_isolated_pages:
                      description: Pages taken out of use after single-bit errors.
                      type: int
                    double_bit_isolated_pages:
                      description: Pages taken out of use after double-bit errors.
                      type: int
            processes:
              description: What runs on the chip.
              type: list
              elements: dict
              returned: subset V(processes)
              contains:
                pid:
                  description: The process id on the host.
                  type: int
                memory_bytes:
                  description: The chip's memory that it uses.
                  type: int
                vnpu_id:
                  description: Its vNPU, where known.
                  type: int
            network:
              description: The chip's network port, and its links to other chips.
              type: dict
              returned: subset V(network)
              contains:
                ip_address:
                  description: The address of the chip's RoCE port.
                  type: str
                roce_health:
                  description: V(ok), or the kind of failure. The driver needs a probe address, set with C(hccn_tool).
                  type: str
                super_pod:
                  description: >-
                    On an A3 or a 950, the chip's place in a super pod, which is a group of directly linked servers.
                  type: dict
                  contains:
                    sdid:
                      description: The chip's id in the super pod.
                      type: int
                    server_id:
                      description: This server's id in the super pod.
                      type: int
                    pod_id:
                      description: The super pod's id.
                      type: int
                    pod_size:
                      description: The super pod's size.
                      type: int
                topology:
                  description: The link to each other chip of the node.
                  type: list
                  elements: dict
                  contains:
                    phy_id:
                      description: The other chip's physical id.
                      type: int
                    link:
                      description: >-
                        The kind of link, as C(npu-smi info -t topo) names it. One of V(sys), V(phb), V(pxb), V(pix),
                        V(hccs), V(hccs_switch), V(sio) and V(ub).
                      type: str
            firmware:
              description: Versions and labels.
              type: dict
              returned: subset V(firmware)
              contains:
                version:
                  description: The firmware version that the chip runs.
                  type: str
                mcu_version:
                  description: The firmware version of the card's controller (MCU).
                  type: str
                compatible:
                  description: Whether the firmware suits the driver.
                  type: bool
                product_type:
                  description: The product, such as V(Atlas 300I Duo).
                  type: str
                product_name:
                  description: The part code.
                  type: str
                serial_number:
                  description: The card's serial number.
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
        result["ansible_facts"] = {"ascend": gather(request.root, request.timeout, subsets, result["warnings"])}

    run(module, work)


if __name__ == "__main__":
    main()
