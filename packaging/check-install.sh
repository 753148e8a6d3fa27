#!/usr/bin/env bash
# Installs the committed source in each way that the README offers, outside the checkout, and runs
# `byline check` with each. Needs maturin and pre-commit on the PATH.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
# One target folder for all the builds, so that the libraries compile once.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$source/target}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export BYLINE_HOME=$work/home PRE_COMMIT_HOME=$work/pre-commit TMPDIR=$work

# byline's own crates compile four times here. Optimising them would take minutes and test no more.
mkdir .cargo
printf '[profile.release.package.%s]\nopt-level = 0\n' byline byline-engine >.cargo/config.toml

git clone --quiet "$source" source
cargo install --quiet --locked --path source/server --root from-path
archive=$(source/packaging/archive.sh from-path/bin/byline "$(rustc --print host-tuple)" dist)
mkdir from-archive
tar xzf "$archive" -C from-archive --strip-components 1
test -s from-archive/man/byline-check.1
bash -n from-archive/completions/byline.bash
(cd source && maturin build --quiet --release --out ../dist)
python3 -m venv from-wheel
from-wheel/bin/pip install --quiet --disable-pip-version-check --no-index dist/*.whl
cargo install --quiet --locked --config .cargo/config.toml --git "file://$work/source" byline --root from-git

# A project without the example's pasted function, and then with it.
cp -R source/examples/toolshed project
cd project
git init --quiet
git add --all -- . ':!deliveries.py'
git -c user.name='Author A' -c user.email=a@example.invalid -c commit.gpgSign=false commit --quiet --message Start
git add deliveries.py

for program in from-path/bin/byline from-archive/byline from-wheel/bin/byline from-git/bin/byline; do
  status=0
  "$work/$program" check >../output || status=$?
  if [[ $status != 1 ]] || ! grep -q 'style-divergence' ../output; then
    echo "$program: expected a finding and status 1, got status $status" >&2
    exit 1
  fi
  echo "ok: $program"
done

# Each hook shows the divergent function and lets the commit through.
PATH=$work/from-archive:$PATH pre-commit try-repo "$work/source" byline-system | grep 'style-divergence'
pre-commit try-repo "$work/source" byline | grep 'style-divergence'
echo "ok: pre-commit hooks"
