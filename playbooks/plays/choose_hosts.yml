---
- name: Make sure that some host is targeted
  ansible.builtin.import_playbook: require_hosts.yml

- name: Choose the hosts
  hosts: "{{ ascend_hosts | default('ascend') }}"
  strategy: linear
  gather_facts: false
  become: false
  tasks:
    - name: Read the saved plan, if there is one  # noqa: run-once[task]
      npufleet.ascend.fleet_step:
        step: targets
      register: __ascend_choice
      run_once: true

    - name: Keep the choice for the next play  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __ascend_targets: "{{ __ascend_choice }}"
      delegate_to: localhost
      delegate_facts: true
      run_once: true
