name: byline
description: Report code that a change adds and that is copied, or does not read like the repository's.
inputs:
  base:
    description: The revision to compare with. By default, the pull request's base or the commit before a push.
    default: ""
  fail-on:
    description: The rules that fail the job, separated by commas, or `none`. The others are only shown.
    default: copied-code
  build:
    description: Build byline from this action's source, once per version. With `false`, use the one on the PATH.
    default: "true"
outputs:
  sarif:
    description: The path of the SARIF log.
    value: ${{ steps.review.outputs.sarif }}
  markdown:
    description: The path of the Markdown report, for a pull-request comment.
    value: ${{ steps.review.outputs.markdown }}
  html:
    description: The path of the HTML report.
    value: ${{ steps.review.outputs.html }}
runs:
  using: composite
  steps:
    - id: source
      if: inputs.build == 'true'
      shell: bash
      # hashFiles() cannot see outside the workspace, where an action is unpacked.
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.* docs engine models server -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/byline-program/bin" >>"$GITHUB_PATH"
    - id: program
      if: inputs.build == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/byline-program
        key: byline-program-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: inputs.build == 'true' && steps.program.outputs.cache-hit != 'true'
      shell: bash
      # Not in the workspace: its rust-toolchain.toml and .cargo belong to the change under review.
      run: cd "$GITHUB_ACTION_PATH" && cargo install --locked --path server --root "$RUNNER_TEMP/byline-program"
    - if: inputs.build == 'true' && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/byline-program
        key: ${{ steps.program.outputs.cache-primary-key }}
    - id: index
      uses: actions/cache/restore@v4
      with:
        path: .git/byline
        key: byline-index-${{ runner.os }}-${{ github.sha }}
        restore-keys: byline-index-${{ runner.os }}-
    - id: review
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        PUSH_BASE: ${{ github.event.before }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action.sh"
    # Saved after findings too, since the next push to the same pull request needs it.
    - if: ${{ !cancelled() && steps.index.outputs.cache-hit != 'true' && steps.review.outputs.sarif != '' }}
      uses: actions/cache/save@v4
      with:
        path: .git/byline
        key: ${{ steps.index.outputs.cache-primary-key }}
