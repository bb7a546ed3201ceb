name: zvalens
description: Finds memory that grows, leaking cycles and costly copies in PHP, and marks their lines.
branding:
  icon: search
  color: purple

inputs:
  paths:
    description: The files and folders to check, one on each line. By default, all of the repository.
    default: ''
  diff:
    description: Report only findings that touch lines changed since this Git revision.
    default: ''
  format:
    description: One of github, sarif, checkstyle, gitlab, json and text.
    default: github
  output:
    description: A file for the report. By default it goes to the log.
    default: ''
  fail-on-warnings:
    description: With false, the step fails only when zvalens cannot run.
    default: 'true'
  binary:
    description: A zvalens to run, such as vendor/bin/zvalens. By default the action sets up Go and builds its own.
    default: ''

runs:
  using: composite
  steps:
    - if: inputs.binary == ''
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - if: inputs.binary == ''
      shell: bash
      run: CGO_ENABLED=0 go build -C "$GITHUB_ACTION_PATH" -trimpath -buildvcs=false -o "$RUNNER_TEMP/zvalens/" .

    # Inputs arrive as variables, so that the shell never reads one as code.
    - shell: bash
      env:
        ZVALENS_PATHS: ${{ inputs.paths }}
        ZVALENS_DIFF: ${{ inputs.diff }}
        ZVALENS_FORMAT: ${{ inputs.format }}
        ZVALENS_OUTPUT: ${{ inputs.output }}
        ZVALENS_FAIL: ${{ inputs.fail-on-warnings }}
        ZVALENS_BINARY: ${{ inputs.binary }}
      run: |
        command=("${ZVALENS_BINARY:-$RUNNER_TEMP/zvalens/zvalens}" check "--format=$ZVALENS_FORMAT")
        if [[ -n $ZVALENS_DIFF ]]; then command+=("--diff=$ZVALENS_DIFF"); fi
        command+=(--)
        while IFS= read -r path; do
          if [[ -n $path ]]; then command+=("$path"); fi
        done <<<"$ZVALENS_PATHS"
        if [[ -n $ZVALENS_OUTPUT ]]; then exec >"$ZVALENS_OUTPUT"; fi
        status=0
        "${command[@]}" || status=$?
        if [[ $status == 1 && $ZVALENS_FAIL == false ]]; then status=0; fi
        exit "$status"
