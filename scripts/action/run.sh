#!/usr/bin/env bash
# The GitHub Action's run of a suite. It exits as gavel does.
set -euo pipefail

# The app under test must not inherit the token.
token=${INPUT_TOKEN:-}
unset INPUT_TOKEN

reports=$(mktemp -d "$RUNNER_TEMP/gavel-reports-XXXXXX")
args=("--suite=$INPUT_SUITE" --format github)
for report in report.html junit.xml summary.md run.jsonl; do
  args+=(-o "$reports/$report")
done
[ -z "$INPUT_TAGS" ] || args+=("--tag=${INPUT_TAGS//, /,}")
[ -z "$INPUT_BASELINE" ] || args+=("--baseline=$INPUT_BASELINE")
args+=("--no-cache=${INPUT_NO_CACHE:-false}") # gavel refuses what is neither true nor false
while IFS= read -r line; do
  line=${line%$'\r'}
  [ -z "$line" ] || args+=("$line")
done <<<"${INPUT_ARGS:-}"

# An error message may quote a case, and nothing in it may be read as a workflow command.
fence=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
printed=$(mktemp "$RUNNER_TEMP/gavel-printed-XXXXXX")
code=0
echo "::stop-commands::$fence"
# A cancelled job signals this shell alone. Gavel must hear of it, so that it stops calling and saves what was paid for.
{ GAVEL_DB=${GAVEL_DB:-$INPUT_STORE/gavel.db} exec "$INPUT_GAVEL" run "${args[@]}" >"$printed"; } 2>&1 &
gavel=$!
trap 'kill -TERM "$gavel" 2>/dev/null || true' INT TERM
wait "$gavel" || code=$?
while kill -0 "$gavel" 2>/dev/null; do # a signal ends only the wait
  wait "$gavel" || code=$?
done
printf '\n::%s::\n' "$fence"

decisions=([0]=pass [1]=fail [3]=undecided)
if [ -f "$reports/summary.md" ]; then
  cat "$printed"
  echo "decision=${decisions[code]:-}" >>"$GITHUB_OUTPUT"
  echo "reports=$reports" >>"$GITHUB_OUTPUT"
else
  echo "::error title=Gavel::The suite could not run; the step's log gives the cause."
  echo "**Gavel could not run the suite.** The step's log gives the cause." >"$reports/summary.md"
  [ "$code" != 0 ] || code=2 # such as with --help: nothing passes without a run
fi
cat "$reports/summary.md" >>"$GITHUB_STEP_SUMMARY"
COMMENT_TOKEN=$token bash "$(dirname "$0")/comment.sh" "$reports/summary.md" || true
# A fork's workflow can read the cache, so only the verdicts go there.
if [ -d "$INPUT_STORE" ] &&
  "$INPUT_GAVEL" prune --db="$INPUT_STORE/gavel.db" --all-suites --older-than 0d --keep 0 >/dev/null 2>&1; then
  echo "stored=true" >>"$GITHUB_OUTPUT"
fi
exit "$code"
