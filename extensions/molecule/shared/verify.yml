---
- name: Compare each node with its layout
  hosts: ascend
  gather_facts: false
  become: true
  vars:
    root: "{{ ascend_root | default('') }}"
  tasks:
    - name: Read the node
      npufleet.ascend.npu_facts:
        root: "{{ ascend_root | default(omit) }}"

    - name: Read the boot file
      ansible.builtin.slurp:
        src: "{{ root }}/etc/vnpu.cfg"
      register: boot_file

    - name: Find the device nodes
      ansible.builtin.find:
        paths: "{{ root }}/dev"
        patterns: vdavinci*
        file_type: any
      register: devices

    - name: Expect the same vNPUs in all three
      ansible.builtin.assert:
        that:
          - vnpus | map(attribute='template') | sort == expected
          - boot_file.content | b64decode | regex_findall('vir[0-9a-z_]+') | sort == expected
          - devices.files | map(attribute='path') | map('basename') | sort == vnpus | map(attribute='device') | map('basename') | sort
      vars:
        vnpus: "{{ ansible_facts.ascend.chips | map(attribute='vnpus') | flatten }}"

- name: Audit the fleet
  ansible.builtin.import_playbook: npufleet.ascend.audit
