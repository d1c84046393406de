---
- name: Choose the hosts
  ansible.builtin.import_playbook: plays/choose_hosts.yml

- name: Change the fleet in batches
  hosts: "{{ hostvars.localhost.__ascend_targets.hosts | default(ascend_hosts | default('ascend'), true) }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  vars:
    __ascend_playbook: true
    __rollout_left_alone: "{{ __ascend_choice.left_alone }}"
  tasks:
    - name: Take each host's step
      ansible.builtin.import_role:
        name: npufleet.ascend.rollout
        tasks_from: each_host

    - name: Change the fleet
      ansible.builtin.import_role:
        name: npufleet.ascend.rollout
        tasks_from: fleet

- name: Close the rollout, if its play ended early
  hosts: "{{ hostvars.localhost.__ascend_targets.hosts | default(ascend_hosts | default('ascend'), true) }}"
  strategy: "{{ lookup('ansible.builtin.config', 'DEFAULT_STRATEGY') | regex_replace('(free|host_pinned)$', 'linear') }}"
  gather_facts: false
  become: true
  vars:
    __ascend_playbook: true
    __rollout_left_alone: "{{ __ascend_choice.left_alone }}"
  tasks:
    - name: End here if the rollout has shown its table
      ansible.builtin.meta: end_play
      when: __closing_summary.run | default('') == __rollout_schedule.run

    - name: Close the rollout
      ansible.builtin.import_role:
        name: npufleet.ascend.rollout
        tasks_from: close
