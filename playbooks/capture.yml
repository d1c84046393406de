---
- name: Describe the nodes in a file that can be shared
  hosts: "{{ ascend_hosts | default('ascend') }}"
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
      register: __capture
      run_once: true

    - name: Say where it is  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ __capture.table }}"
      run_once: true

    - name: Fail the hosts that could not be captured
      ansible.builtin.fail:
        msg: "{{ __capture.problems[inventory_hostname] }}"
      when: inventory_hostname in __capture.problems
