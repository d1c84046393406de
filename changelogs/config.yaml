---
title: npufleet.ascend
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
keep_fragments: false
notesdir: fragments
prelude_section_name: release_summary
prelude_section_title: Release Summary
output:
  - file: CHANGELOG.md
    format: md
