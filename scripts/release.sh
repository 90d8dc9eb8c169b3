#!/usr/bin/env bash
# Cross-compiles the release archive and the wheel of every platform.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/tools

step "Archives"
snapshot

step "Wheels"
python3 -m venv "$work/venv"
targets=$(sed -n 's/^    targets: \[\(.*\)\]/\1/p' .goreleaser.yaml | tr -d ,)
for target in ${targets:?}; do
  GOOS=${target%_*} GOARCH=${target#*_} "$work/venv/bin/pip" wheel --no-deps --wheel-dir "$work/$target" ./python
  ls "$work/dist/gavel_"*"_$target".* "$work/$target/"*.whl
done
