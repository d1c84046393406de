---
- name: Make sure that there is something to check
  hosts: localhost
  gather_facts: false
  become: false
  tasks:
    - name: Look for hosts
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', ascend_hosts | default('ascend')) | length > 0
        fail_msg: "No host matches {{ ascend_hosts | default('ascend') }}, so nothing would be checked"
        quiet: true

- name: Audit the fleet against inventory
  hosts: "{{ ascend_hosts | default('ascend') }}"
  gather_facts: false
  become: true
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: npufleet.ascend.report
        tasks_from: audit
        rolespec_validate: false  # its tasks check their arguments, without the cost of one more task for each host
