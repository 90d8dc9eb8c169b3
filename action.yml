name: Gavel
description: Run a Gavel suite and gate the job on it, with a comment, a job summary, annotations and cached verdicts.

inputs:
  suite:
    description: The suite file, or its folder.
    default: gavel.yaml
  tags:
    description: Run only the cases with one of these comma-separated tags.
  no-cache:
    description: With true, ask the judge afresh. The new verdicts are still saved for later jobs.
    default: "false"
  baseline:
    description: A run file to hold the run against.
  args:
    description: Further arguments of gavel run, one a line. No shell reads them.
  comment:
    description: With true, keep one comment with the report up to date on a pull request. It needs pull-requests write.
    default: "true"
  comment-key:
    description: Tells this job's comment from those of the other jobs of a matrix.
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  gavel:
    description: A gavel command that is installed already. By default, one is built from the action's source.

outputs:
  decision:
    description: pass, fail or undecided. It is empty if the suite could not run.
    value: ${{ steps.run.outputs.decision }}
  reports:
    description: The folder of report.html, junit.xml, summary.md and run.jsonl.
    value: ${{ steps.run.outputs.reports }}

# Inputs reach the scripts as variables only, so that none can become shell code.
runs:
  using: composite
  steps:
    - id: keys
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/keys.sh"
      env:
        INPUT_SUITE: ${{ inputs.suite }}

    - id: binary
      if: inputs.gavel == ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.keys.outputs.bin }}
        key: ${{ steps.keys.outputs.bin-key }}
    - if: inputs.gavel == '' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version: ${{ steps.keys.outputs.go }}
        cache: false
    - if: inputs.gavel == '' && steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: go -C "$GITHUB_ACTION_PATH" build -trimpath -buildvcs=false -ldflags "-s -w" -o "$BIN/" ./cmd/gavel
      env:
        BIN: ${{ steps.keys.outputs.bin }}
        CGO_ENABLED: "0"
        GOWORK: "off"
    - if: inputs.gavel == '' && steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.keys.outputs.bin }}
        key: ${{ steps.keys.outputs.bin-key }}

    - uses: actions/cache/restore@v5
      with:
        path: ${{ steps.keys.outputs.store }}
        key: ${{ steps.keys.outputs.store-key }}
        restore-keys: ${{ steps.keys.outputs.store-prefix }}
    - id: run
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action/run.sh" # a cancelled job signals only this process
      env:
        INPUT_GAVEL: ${{ inputs.gavel || format('{0}/gavel', steps.keys.outputs.bin) }}
        INPUT_STORE: ${{ steps.keys.outputs.store }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TAGS: ${{ inputs.tags }}
        INPUT_NO_CACHE: ${{ inputs.no-cache }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_TOKEN: ${{ inputs.token }}
    # A run that fails has paid for its verdicts too.
    - if: always() && steps.run.outputs.stored == 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.keys.outputs.store }}
        key: ${{ steps.keys.outputs.store-key }}
