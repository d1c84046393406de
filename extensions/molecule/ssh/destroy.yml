---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the hosts
      ansible.builtin.command:
        cmd: python3 tools/ssh_fleet.py stop .cache/molecule/ssh
        chdir: "{{ playbook_dir }}/../../.."
      changed_when: true
