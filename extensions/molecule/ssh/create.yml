---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the hosts
      ansible.builtin.command:
        cmd: python3 tools/ssh_fleet.py start .cache/molecule/ssh 3 --machines 310p 910b4 950
        chdir: "{{ playbook_dir }}/../../.."
      changed_when: true
