---
minor_changes:
  - capacity - a new role and playbook that totals a fleet's devices by their real memory, and turns ``capacity_wanted`` into
    layouts that stop no workload and give up the fewest devices. It needs ``highspy`` on the controller.
  - export - writes ``vnpu.yml`` into a host's folder of variables. For a host with a file of its own, it says how to make
    that a folder.
