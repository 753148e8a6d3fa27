# Both hooks fail on copied code only. `verbose` shows the other findings when the hook passes.
- id: byline
  name: byline
  description: Check the staged changes with a byline that pre-commit builds, which takes a Rust toolchain.
  language: python
  entry: byline check --staged
  args: [--fail-on=copied-code]
  files: &sources (?i)\.(cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|h\+\+|inl|ipp|tpp|tcc|java|py|pyw)$
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: byline-system
  name: byline
  description: Check the staged changes with the byline on the PATH.
  language: system
  entry: byline check --staged
  args: [--fail-on=copied-code]
  files: *sources
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  verbose: true
  minimum_pre_commit_version: "3.2.0"
