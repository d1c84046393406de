---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Hold the catalog to a real driver
  hosts: "{{ ascend_hosts | default('ascend') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Require the user to name a chip
      ansible.builtin.assert:
        that: selftest_chip is defined
        fail_msg: Name a whole, idle chip by its physical id, as in -e selftest_chip=0
        quiet: true

    - name: Create, read back and destroy each template
      npufleet.ascend.vnpu_selftest:
        chip: "{{ selftest_chip }}"
        root: "{{ ascend_root | default('/') }}"
        timeout: "{{ ascend_timeout | default(180) }}"
      register: __selftest

    - name: Report the differences from the catalog
      ansible.builtin.assert:
        that: __selftest.differences | length == 0
        fail_msg: "{{ __selftest.differences + ['Please report this, with the file that the capture playbook writes'] }}"
        success_msg: "{{ __selftest.templates | length }} templates tried on a {{ __selftest.model }}, with no difference"
      when: not ansible_check_mode
