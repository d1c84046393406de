---
# Ansible passes a play that matches no host, and a run that did nothing must not pass.
- name: Make sure that some host is targeted
  hosts: all:localhost
  strategy: linear
  gather_facts: false
  become: false
  tasks:
    - name: Look for hosts  # noqa: run-once[task]
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', __pattern) | intersect(ansible_play_hosts_all) | length > 0
        fail_msg: "No targeted host matches {{ __pattern }}, so nothing would be done"
        quiet: true
      vars:
        __pattern: "{{ ascend_hosts | default('ascend') }}"
      run_once: true
