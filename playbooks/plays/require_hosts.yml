---
# Ansible passes a play that matches no host, and a check of nothing must not pass.
- name: Make sure that there is something to check
  hosts: all:localhost
  gather_facts: false
  become: false
  tasks:
    - name: Look for hosts  # noqa: run-once[task]
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', __pattern) | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: "No targeted host matches {{ __pattern }}, so nothing would be checked"
        quiet: true
      vars:
        __pattern: "{{ ascend_hosts | default('ascend') }}"
      run_once: true
