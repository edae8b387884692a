# Both hooks read the change from git. The runner's file list leaves out deletions, links and a move's source.
- id: fedmem-lint
  name: fedmem lint
  description: Check what is about to be committed to a fedmem vault.
  entry: fedmem lint --staged
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

# A revert, a cherry-pick and `--no-verify` run only the first of these stages. An edited message is final only at
# the second.
- id: fedmem-policy
  name: fedmem write policy
  description: Refuse an agent's change outside the inbox, and stamp the commit with who made it.
  entry: fedmem git-hook message
  language: python
  stages: [prepare-commit-msg, commit-msg]
  always_run: true
  minimum_pre_commit_version: "3.2.0"
