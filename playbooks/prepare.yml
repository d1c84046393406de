---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Give each node its cffi and the restore program
  hosts: "{{ ascend_hosts | default('ascend') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: npufleet.ascend.prepare
        rolespec_validate: false  # its tasks check their arguments, without the cost of one more task for each host
