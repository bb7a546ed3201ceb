# The hook is given no file names: zvalens reports on a named file even if the project excludes it.
- id: zvalens
  name: zvalens
  description: Finds memory that grows, leaking cycles and costly copies in PHP.
  language: golang
  entry: zvalens check
  files: (?i)(\.(php|phtml|inc)|(^|/)zvalens\.toml)$
  pass_filenames: false
  minimum_pre_commit_version: 3.0.0
