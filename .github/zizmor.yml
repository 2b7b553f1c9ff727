rules:
  unpinned-uses:
    config:
      policies:
        # Their owners keep these major tags pointing at current releases.
        actions/*: ref-pin
        mamba-org/setup-micromamba: ref-pin
  self-repository:
    # actionlint refuses the $/ form.
    disable: true
