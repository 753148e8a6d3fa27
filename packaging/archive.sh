#!/usr/bin/env bash
# archive.sh BINARY TARGET OUT_DIR: packs a built byline with its completions, man pages and manual.
# Prints the archive's path.
set -euo pipefail
[[ $# == 3 ]] || { echo "usage: $0 BINARY TARGET OUT_DIR" >&2; exit 2; }
binary=$1 target=$2
mkdir -p "$3"
out=$(cd "$3" && pwd)
source=$(cd "$(dirname "$0")/.." && pwd)

name=byline-$("$binary" --version | cut -d' ' -f2)-$target
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage/$name/completions"
cp -R "$binary" "$source"/{README.md,CHANGELOG.md,LICENSE,byline.schema.json,docs} "$stage/$name"
"$binary" manual "$stage/$name/man"
for pair in bash:byline.bash zsh:_byline fish:byline.fish powershell:_byline.ps1 elvish:byline.elv; do
  "$binary" completions "${pair%:*}" >"$stage/$name/completions/${pair#*:}"
done

cd "$stage"
if [[ $target == *windows* ]]; then
  archive=$out/$name.zip
  7z a "$archive" "$name" >/dev/null
else
  archive=$out/$name.tar.gz
  tar czf "$archive" "$name"
fi
echo "$archive"
