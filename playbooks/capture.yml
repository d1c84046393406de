---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: plays/require_hosts.yml

- name: Describe the nodes in a file that can be shared
  hosts: "{{ ascend_hosts | default('ascend') }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Read the node
      npufleet.ascend.npu_facts:
        root: "{{ ascend_root | default('/') }}"
        timeout: "{{ ascend_timeout | default(180) }}"
        gather_subset: [min, sensors, firmware]
      register: __capture_facts
      ignore_errors: true
      ignore_unreachable: true

    - name: Write the file  # noqa: run-once[task]
      npufleet.ascend.fleet_capture:
        results: __capture_facts
        dest: "{{ capture_file | default('capture.json') }}"
      register: __closing_summary
      run_once: true

    - name: Close the run
      ansible.builtin.import_role:
        name: npufleet.ascend.closing
