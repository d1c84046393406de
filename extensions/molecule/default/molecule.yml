---
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/../shared/inventory
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.cache/collections
    ANSIBLE_PIPELINING: "true"
  playbooks:
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
prerun: false
scenario:
  test_sequence: [create, converge, idempotence, verify, destroy]
