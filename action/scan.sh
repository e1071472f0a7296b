#!/usr/bin/env bash
# The action's scan. It records the exit code as an output, so that SARIF can be uploaded
# before a later step fails the job. Every input arrives in an environment variable.
set -euo pipefail

skillvet=$RUNNER_TEMP/skillvet-bin/skillvet
path=${INPUT_PATH:-.}
reports=$(mktemp -d "$RUNNER_TEMP/skillvet-report.XXXXXX")

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }

# Prints nothing when there is no earlier state to compare with.
pick_base() {
    if [[ -n ${INPUT_BASE:-} ]]; then
        [[ $INPUT_BASE == none ]] || printf '%s' "$INPUT_BASE"
    elif [[ -n ${PULL_REQUEST_BRANCH:-} ]]; then
        # In full, because a tag named origin/main would win over the branch.
        echo "refs/remotes/origin/$PULL_REQUEST_BRANCH"
    elif [[ -n ${MERGE_GROUP_BASE:-} ]]; then
        echo "$MERGE_GROUP_BASE"
    elif [[ -n ${DEFAULT_BRANCH:-} && ${GITHUB_REF:-} != "refs/heads/$DEFAULT_BRANCH" ]]; then
        # A topic branch's previous push is its author's, and so is the policy in it.
        echo "refs/remotes/origin/$DEFAULT_BRANCH"
    elif [[ ${PUSH_BEFORE:-} =~ [1-9a-f] ]]; then
        echo "$PUSH_BEFORE"
    fi
}

could_not_run() {
    output exit-code "$1"
    output verdict error
    echo "::error title=skillvet::$2"
    exit 0
}

# On pull_request_target the default checkout is the base itself, in which nothing ever changes.
if [[ -n ${PULL_REQUEST_HEAD:-} && ${INPUT_BASE:-} != none ]] &&
    ! git merge-base --is-ancestor "$PULL_REQUEST_HEAD" HEAD 2>/dev/null; then
    could_not_run 2 "The checkout lacks the pull request's commits. Use the pull_request event, and give actions/checkout \`fetch-depth: 0\`."
fi

base=$(pick_base)
# Only the default branch's own policy has been reviewed.
whole=(scan)
is_default_branch=false
if [[ -z ${PULL_REQUEST_BRANCH:-} && ${GITHUB_REF:-} == "refs/heads/${DEFAULT_BRANCH:-}" ]]; then
    is_default_branch=true
    [[ ! -f skillvet.toml ]] || whole+=(--config skillvet.toml)
fi

arguments=("${whole[@]}")
[[ -z $base ]] || arguments=(scan "--base=$base")
[[ -z ${INPUT_FAIL_ON:-} ]] || arguments+=("--fail-on=$INPUT_FAIL_ON")

code=0
"$skillvet" "${arguments[@]}" --format github \
    --report "json=$reports/report.json" \
    --report "markdown=$reports/report.md" \
    --report "sarif=$reports/report.sarif" \
    -- "$path" || code=$?
[[ $code == [013] ]] ||
    could_not_run "$code" "The scan could not run; the log says why. If history is missing, give actions/checkout \`fetch-depth: 0\`."
output exit-code "$code"

# Code scanning closes every alert that the default branch's upload lacks, so it gets them all.
if [[ ${INPUT_UPLOAD_SARIF:-} == true && $is_default_branch == true && -n $base ]]; then
    "$skillvet" "${whole[@]}" --fail-on never --format sarif --output "$reports/report.sarif" -- "$path" ||
        echo "::warning title=skillvet::The whole scan could not run, so the SARIF report has only what changed."
fi

cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
output verdict "$(sed -n '1s/^## skillvet: \([a-z]*\).*/\1/p' "$reports/report.md")"
output json "$reports/report.json"
output markdown "$reports/report.md"
output sarif "$reports/report.sarif"
