# shellcheck shell=bash
# Runs named steps to the end, whichever fail, then reports their durations and one total.

passed=0 failed=0 skipped=0 report=

# step NAME COMMAND...   Counts as the command's closing `N passed, N failed` line, or else as one test.
step() {
  local name=$1 start=$SECONDS log line status verdict=ok ok=1 bad=0
  shift
  log=$(mktemp)
  echo "== $name"
  # Not `|| status=$?`, which would turn errexit off inside a command that is a shell function.
  set +e
  (set -e; "$@") 2>&1 | tee "$log" | while IFS= read -r line || [[ -n $line ]]; do printf ' | %s\n' "$line"; done
  status=${PIPESTATUS[0]}
  set -e
  if [[ $(tail -n 1 "$log") =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed(,\ ([0-9]+)\ skipped)?$ ]]; then
    ok=${BASH_REMATCH[1]} bad=${BASH_REMATCH[2]} skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
  elif ((status)); then
    ok=0
  fi
  rm "$log"
  ((status && !bad)) && bad=1
  ((bad)) && verdict=FAILED
  passed=$((passed + ok)) failed=$((failed + bad))
  report+=$(printf '%-6s %4d s  %s' "$verdict" $((SECONDS - start)) "$name")$'\n'
}

finish_steps() {
  printf '\n%s' "$report"
  if ((skipped)); then
    echo "$passed passed, $failed failed, $skipped skipped"
  else
    echo "$passed passed, $failed failed"
  fi
  ((failed == 0 && passed > 0))
}
