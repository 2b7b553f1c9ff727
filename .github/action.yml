name: Skillpress
description: Check a skill collection on pull requests, and release it on a tag or a published release.

inputs:
  directory:
    description: The folder that holds release/manifest.toml.
    default: .
  version:
    description: A version, major, minor, patch or auto. By default, the pushed tag.
    default: ""
  repository:
    description: The target repository, instead of the manifest's.
    default: ""
  token:
    description: A token that may push to an HTTPS target, and create its GitHub release.
    default: ""
  deploy-key:
    description: A private SSH key that may push to an SSH target.
    default: ""
  known-hosts:
    description: The SSH host keys of the target, if the runner does not know them.
    default: ""
  strict:
    description: Fail a check on warnings too.
    default: "false"
  sign:
    description: Sign the tag with the job's git signing settings.
    default: "false"
  allow-breaking:
    description: Insist on a version that is too small for a breaking change.
    default: "false"
  github-release:
    description: Also create the GitHub release, with its notes and archives.
    default: "false"

outputs:
  version:
    description: The released version.
    value: ${{ steps.run.outputs.version }}
  tag:
    description: Its tag.
    value: ${{ steps.run.outputs.tag }}
  released:
    description: Whether this run published it, true or false.
    value: ${{ steps.run.outputs.released }}
  notes-file:
    description: The release notes, for `gh release create --notes-file`.
    value: ${{ steps.run.outputs.notes-file }}

runs:
  using: composite
  steps:
    - name: Find Python 3.15
      id: system-python
      shell: bash
      run: |
        if python3.15 -c 'import ensurepip, venv' 2>/dev/null; then
          echo "python-path=$(command -v python3.15)" >>"$GITHUB_OUTPUT"
        fi
    - name: Install Python 3.15
      id: installed-python
      if: steps.system-python.outputs.python-path == ''
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false
    - name: Install Skillpress
      shell: bash
      env:
        PYTHON: ${{ steps.system-python.outputs.python-path || steps.installed-python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/skillpress"
        "$RUNNER_TEMP/skillpress/bin/pip" install --quiet "$GITHUB_ACTION_PATH/.."
    - name: Check or release
      id: run
      shell: bash
      env:
        DIRECTORY: ${{ inputs.directory }}
        VERSION: ${{ inputs.version }}
        REPOSITORY: ${{ inputs.repository }}
        STRICT: ${{ inputs.strict == 'true' && '--strict' || '' }}
        SIGN: ${{ inputs.sign == 'true' && '--sign' || '' }}
        BREAKING: ${{ inputs.allow-breaking == 'true' && '--allow-breaking' || '' }}
        ARCHIVES: ${{ inputs.github-release == 'true' && '--github-release' || '' }}
        SKILLPRESS_TOKEN: ${{ inputs.token }}
        SKILLPRESS_SSH_KEY: ${{ inputs.deploy-key }}
        SKILLPRESS_KNOWN_HOSTS: ${{ inputs.known-hosts }}
      run: |
        "$RUNNER_TEMP/skillpress/bin/skillpress" -C "$DIRECTORY" action \
          --version "$VERSION" --repo "$REPOSITORY" \
          ${STRICT:+"$STRICT"} ${SIGN:+"$SIGN"} ${BREAKING:+"$BREAKING"} ${ARCHIVES:+"$ARCHIVES"}
    - name: Create the GitHub release
      if: steps.run.outputs.archives != ''
      shell: bash
      env:
        ARCHIVES: ${{ steps.run.outputs.archives }}
        NOTES: ${{ steps.run.outputs.notes-file }}
        PRERELEASE: ${{ steps.run.outputs.prerelease }}
        REPOSITORY: ${{ steps.run.outputs.repository }}
        TAG: ${{ steps.run.outputs.tag }}
        GH_TOKEN: ${{ inputs.token || github.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
      run: |
        cd "$ARCHIVES"
        files=(*.tar.gz *.zip skills/*.zip)
        if present=$(gh release view "$TAG" --repo "$REPOSITORY" --json assets --jq '.assets[].name'); then
          # A release that exists keeps its text and its files.
          for file in "${files[@]}"; do
            grep -qxF -- "${file##*/}" <<<"$present" || gh release upload "$TAG" "$file" --repo "$REPOSITORY"
          done
        else
          # GitHub refuses a text of over 125,000 characters.
          head -c 125000 "$NOTES" | gh release create "$TAG" "${files[@]}" --repo "$REPOSITORY" \
            --verify-tag --title "$TAG" --prerelease="$PRERELEASE" --notes-file -
        fi
