"""The linter.

- `rules/` holds the rules and their checks, and `catalog` lists them. Start there to add a rule.
- `engine` runs the checks, and `incremental` decides which of them a change makes necessary.
- `inspection` reads each file into `facts`, and a `view` gives the facts of the whole vault to the checks.
- `link_index` groups the links by the file that they lead to, and `near_names` guesses what a broken one meant.
- `suppress` drops the findings that inline `allows`, the settings or the `baseline` silence.
- `reports` and `machine_reports` print findings, and `rule_pages` documents the rules.
"""
