---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: 'The first release: NPU facts, declarative vNPU layouts, rollouts
        and reports for fleets of Ascend nodes. It is tested against a simulated driver,
        and has not run on Ascend hardware.'
    fragments:
      - 0.1.0.yml
    modules:
      - description: Divide the AI cores of a 310P among processes
        name: capability_group
        namespace: ''
      - description: Give a node the cffi that the other modules need
        name: cffi_backend
        namespace: ''
      - description: Describe nodes in a file that can be shared
        name: fleet_capture
        namespace: ''
      - description: Write a fleet's live vNPUs as host variables
        name: fleet_export
        namespace: ''
      - description: Judge a fleet's facts against inventory, and write the report
        name: fleet_report
        namespace: ''
      - description: Read a node for a report or an export
        name: fleet_survey
        namespace: ''
      - description: Sum up what a layout did to a fleet
        name: fleet_table
        namespace: ''
      - description: Check every host's layouts on the controller
        name: fleet_validate
        namespace: ''
      - description: Take a Kubernetes node through a change of its vNPUs
        name: kubernetes_node
        namespace: ''
      - description: Gather facts about Ascend NPUs
        name: npu_facts
        namespace: ''
      - description: Set the Ascend driver's switches
        name: npu_settings
        namespace: ''
      - description: Decide whether the next batch of a rollout starts
        name: rollout_gate
        namespace: ''
      - description: Cut the hosts that differ into a canary and batches
        name: rollout_schedule
        namespace: ''
      - description: Make the table that ends a rollout
        name: rollout_summary
        namespace: ''
      - description: Create or destroy some vNPUs on one chip
        name: vnpu
        namespace: ''
      - description: Bring a node to a declared layout of vNPUs
        name: vnpu_layout
        namespace: ''
      - description: Try each template on an idle chip, and compare with the catalog
        name: vnpu_selftest
        namespace: ''
    plugins:
      filter:
        - description: Plan a layout against a node's facts
          name: plan
          namespace: null
    release_date: '2027-01-03'
