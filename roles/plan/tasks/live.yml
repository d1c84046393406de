---
# The playbook starts here without plan_facts. It has no `when`, and an include would cost every host a task.
- name: Take each host's step
  ansible.builtin.import_tasks: each_host.yml

- name: Plan the fleet
  ansible.builtin.import_tasks: fleet.yml
  vars:
    __plan_results: __plan_record
