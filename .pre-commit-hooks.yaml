- id: skillvet
  name: skillvet
  description: Judge what this commit does to agent skills, under the policy in HEAD.
  entry: skillvet scan
  args: [--base, HEAD]
  # pre-commit would run Cargo without --locked. This builds the wheel, which obeys Cargo.lock.
  language: python
  # A skill may reach any file, and removing one can matter too.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: skillvet-system
  name: skillvet
  description: The same, with the skillvet that is already on the PATH.
  entry: skillvet scan
  args: [--base, HEAD]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
