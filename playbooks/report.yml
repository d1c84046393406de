---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Report on the fleet
  hosts: "{{ ascend_hosts | default('ascend') }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  vars:
    __ascend_playbook: true
  tasks:
    - name: Take each host's step
      ansible.builtin.import_role:
        name: npufleet.ascend.report
        tasks_from: each_host

    - name: Write the report
      ansible.builtin.import_role:
        name: npufleet.ascend.report
        tasks_from: fleet
