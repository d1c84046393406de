---
- name: Make sure that there is something to check
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Check the layouts in inventory
  hosts: "{{ ascend_hosts | default('ascend') }}"
  gather_facts: false
  become: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: npufleet.ascend.validate
        rolespec_validate: false  # its tasks check their arguments, without the cost of one more task for each host
