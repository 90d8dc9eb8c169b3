#!/usr/bin/env bash
# Records the demo's replies again. Both models must be up:
#   scripts/live/run.sh serve
#   MODEL=ibm-granite/granite-3.3-2b-instruct PORT=18081 scripts/live/run.sh serve
set -euo pipefail
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/gavel" ./cmd/gavel
cd examples/shop-support

# exits CODES ARGS... runs gavel, which must end with one of the codes.
exits() { "$work/gavel" "${@:2}" --db "$work/gavel.db" && code=0 || code=$?; [[ $1 == *$code* ]]; }
replies=$work/replies.jsonl

exits 3 calibrate --record "$replies" # the labels cover every answer of both versions
exits 0 run --record "$replies"
exits 1 run gavel-v2.yaml --record "$replies"
exits 013 compare latest~1 latest --record "$replies"
cp "$replies" replies.jsonl
