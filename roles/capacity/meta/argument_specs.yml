---
argument_specs:
  main:
    short_description: Turn demand for vNPUs and whole chips into layouts
    description:
      - Totals the devices in the saved facts of the targeted hosts. A device is a vNPU or a whole chip.
      - Given O(capacity_wanted), it finds the changes that meet that demand, stop no workload and give up the fewest
        existing devices. It writes them as host variables, for the C(plan) and C(rollout) playbooks to carry out.
      - It contacts no node. Meeting a demand needs the Python package C(highspy) on the controller.
    options:
      capacity_wanted:
        description:
          - A list of at most 64 entries, the same for all targeted hosts. Without it, only the totals are printed.
          - Each entry has C(count), the least number of devices that it needs, including those that exist.
          - It says what counts with C(template), or with C(min_memory_mb) and C(min_ai_cores), or with C(whole).
          - It may say where with C(family) and C(model), as in a layout, and with C(group), an inventory group.
        type: raw
      capacity_facts:
        description: The path of a C(fleet.json) on the controller, as the C(report) playbook writes it.
        type: str
        default: report/fleet.json
      capacity_dir:
        description: The folder on the controller that gets C(host_vars). Name your inventory's folder to use them.
        type: str
        default: capacity
      capacity_time_limit:
        description: Seconds that the solver may take. If it needs more, the run says that its answer is not proven best.
        type: float
        default: 120
