#!/usr/bin/env bash
# Keeps one comment on the pull request up to date with the report in the file $1. Where the token may not write, as in
# a fork's pull request, the job's summary has the same report. Nothing here changes the job's result.
set -euo pipefail

number=$(jq -r '.pull_request.number // empty' "${GITHUB_EVENT_PATH:-/dev/null}")
[ -n "$number" ] && [ "${INPUT_COMMENT:-true}" = true ] && [ -n "${COMMENT_TOKEN:-}" ] || exit 0

# Each job, suite and selection has its own comment, which starts with this mark.
key=$(printf '%s\n' "${GITHUB_WORKFLOW:-}" "${GITHUB_JOB:-}" "$INPUT_SUITE" "$INPUT_TAGS" "${INPUT_COMMENT_KEY:-}" | cksum | cut -d' ' -f1)
mark="<!-- gavel:$key -->"

# api METHOD PATH [CURL-OPTION...] keeps the token out of the list of processes.
api() {
  curl --silent --show-error --fail --max-time 30 --request "$1" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$2" \
    --header @<(echo "Authorization: Bearer $COMMENT_TOKEN") --header 'Accept: application/vnd.github+json' \
    --header 'X-GitHub-Api-Version: 2022-11-28' "${@:3}"
}

# Anyone can write the mark, so only a comment of a bot, or of the token's own user, is taken for the report.
find_comment() {
  local page comments own
  own=$(curl --silent --max-time 30 "$GITHUB_API_URL/user" --header @<(echo "Authorization: Bearer $COMMENT_TOKEN") | jq -r '.login // empty')
  for ((page = 1; page <= 50; page++)); do
    comments=$(api GET "issues/$number/comments?per_page=100&page=$page") || return 1
    jq -re --arg mark "$mark" --arg own "$own" \
      'first(.[] | select((.body // "" | startswith($mark)) and (.user.type == "Bot" or .user.login == $own)) | .id)' \
      <<<"$comments" && return
    [ "$(jq length <<<"$comments")" = 100 ] || return 0
  done
}

# Gavel's Markdown stops at 60,000 bytes, and GitHub takes 65,536 characters.
send() {
  jq -n --arg mark "$mark" --rawfile report "$report" '{body: ($mark + "\n" + $report)}' |
    api "$1" "$2" --header 'Content-Type: application/json' --data-binary @- >/dev/null
}

report=$1
if id=$(find_comment); then
  if [ -n "$id" ]; then
    send PATCH "issues/comments/$id" && exit 0
  else
    send POST "issues/$number/comments" && exit 0
  fi
fi
echo "::notice title=Gavel::The report is in the job's summary, and not in a comment. A comment needs the permission" \
  "pull-requests: write, which a fork's pull request does not get."
