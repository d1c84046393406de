---
validate_facts: ""
