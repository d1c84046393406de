---
- name: Create
  hosts: ascend
  gather_facts: false
  vars:
    machines: {node1: 310p, node2: 910b4, node3: "950"}
  tasks:
    - name: Make a simulated node
      ansible.builtin.command:
        argv: ["{{ playbook_dir }}/../../../native/simulator/npu-sim", create, "{{ ascend_root }}", "{{ machines[inventory_hostname] }}"]
      changed_when: true
