#!/usr/bin/env bash
# The review step of action.yml, which sets the variables read here.
set -euo pipefail

# byline never fetches. The default checkout holds one commit, and authors are learnt from history.
if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
  git fetch --quiet --no-tags --unshallow origin "$(git rev-parse HEAD)" ||
    echo "::warning::Could not fetch the history. Set fetch-depth: 0 on actions/checkout."
fi

base=${BASE:-}
if [[ -z $base && -n ${PULL_REQUEST_HEAD:-} && $(git rev-parse --quiet --verify HEAD^2) == "$PULL_REQUEST_HEAD" ]]; then
  # The event's base can be older than the commit that the pull request was merged into.
  base=HEAD^1
fi
base=${base:-${PULL_REQUEST_BASE:-}}
# The first push of a branch has no commit before it, and a forced one may have lost it.
if [[ -z $base ]] && git cat-file -e "${PUSH_BASE:-}^{commit}" 2>/dev/null; then
  base=$PUSH_BASE
fi
base=${base:-HEAD^1}
# Where the pull request's own head is checked out, its base may not be among its ancestors.
git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --no-tags origin -- "$base" || true

reports=$RUNNER_TEMP/byline-reports
mkdir -p "$reports"
status=0
byline check --range "$base..HEAD" --fail-on "$FAIL_ON" --format github \
  --also "sarif=$reports/byline.sarif" --also "markdown=$reports/byline.md" --also "html=$reports/byline.html" ||
  status=$?
if ((status < 2)); then
  cat "$reports/byline.md" >>"$GITHUB_STEP_SUMMARY"
  printf '%s\n' "sarif=$reports/byline.sarif" "markdown=$reports/byline.md" "html=$reports/byline.html" >>"$GITHUB_OUTPUT"
fi
exit "$status"
