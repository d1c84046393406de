---
- name: Choose the hosts
  ansible.builtin.import_playbook: plays/choose_hosts.yml

- name: Bring every node to its layout
  hosts: "{{ hostvars.localhost.__ascend_targets.hosts | default(ascend_hosts | default('ascend'), true) }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  vars:
    __ascend_playbook: true
  tasks:
    - name: Apply, and show the fleet whatever happens
      block:
        - name: Run the role
          ansible.builtin.import_role:
            name: npufleet.ascend.vnpu
            rolespec_validate: false  # its step checks the same, without one more task for each host
          ignore_unreachable: true  # or no host might be left to show the table
      always:
        - name: Sum the fleet up  # noqa: run-once[task]
          npufleet.ascend.fleet_table:
            results: vnpu_result
            left_alone: "{{ __ascend_choice.left_alone }}"
          register: __closing_summary
          run_once: true

        - name: Show the table
          ansible.builtin.import_role:
            name: npufleet.ascend.closing
            tasks_from: show

    - name: Fail the hosts that were unreachable
      ansible.builtin.import_role:
        name: npufleet.ascend.closing
        tasks_from: fail
