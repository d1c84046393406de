---
- name: Bring every node to its layout
  hosts: "{{ ascend_hosts | default('ascend') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Apply, and show the fleet whatever happens
      block:
        - name: Run the role
          ansible.builtin.import_role:
            name: npufleet.ascend.vnpu
            rolespec_validate: false  # the module checks the same, without the cost of one more task for each host
          ignore_unreachable: true  # or no host might be left to show the table
      always:
        - name: Sum the fleet up  # noqa: run-once[task]
          npufleet.ascend.fleet_table:
            results: vnpu_result
          register: __apply_summary
          run_once: true

        - name: Show the fleet  # noqa: run-once[task]
          ansible.builtin.debug:
            msg: "{{ __apply_summary.table }}"
          run_once: true

    - name: End here unless a host was unreachable
      ansible.builtin.meta: end_play
      when: __apply_summary.unreachable_hosts | length == 0

    - name: Fail the hosts that were unreachable
      ansible.builtin.fail:
        msg: "unreachable: {{ vnpu_result.msg }}"
      when: vnpu_result is unreachable
