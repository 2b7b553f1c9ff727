- id: skillpress-check
  name: skillpress check
  description: Check Agent Skills for what clients would drop, misread or break.
  entry: skillpress check
  language: python
  language_version: python3.15
  # A change to any file can break a link, and deleted files are never passed to hooks.
  always_run: true
  pass_filenames: false
