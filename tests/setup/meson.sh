# shellcheck shell=bash
# Configures a build folder and runs its tests. Source it after dependencies.sh.
# shellcheck disable=SC2154 # root and deps_prefix come from there

# configure_build FOLDER MESON_SETUP_ARGUMENT...   Always configures, since that is when test files are found.
configure_build() {
  local build=$1 log settings again=
  shift
  # Meson keeps the compiler, the dependencies and the machine files that it first saw.
  settings="$(meson --version) ${CXX:-} $deps_prefix $*"
  if [[ -f $build/settings && $(<"$build/settings") != "$settings" ]]; then
    rm -rf "$build/meson-private"
  fi
  [[ -f $build/meson-private/coredata.dat ]] && again=--reconfigure
  if ! log=$(meson setup ${again:+"$again"} "$@" "$build" "$root" 2>&1); then
    echo "$log"
    return 1
  fi
  echo "$settings" >"$build/settings"
  grep -E '^(C\+\+ compiler for the host|(Run-time d|D)ependency x.* YES|Message)' <<<"$log" || true
}

# A newer compiler's warning must not stop someone who only wants figures.
configure_bench() {
  configure_build "$root/build-bench" -Doptimization=2 -Dwerror=false
}

# run_tests FOLDER MESON_TEST_ARGUMENT...   Builds what the selected tests need, and ends with the totals.
run_tests() {
  local log status=0
  rm -f "$1"/meson-logs/testlog*.json
  meson test -C "$1" --print-errorlogs "${@:2}" || status=$?
  log=$(find "$1/meson-logs" -name 'testlog*.json') # some versions of Meson add the name of the test setup
  if [[ -s $log ]]; then
    python3 "$root/tests/setup/count.py" "$log" || status=1
  else
    printf 'No test ran.\n0 passed, 1 failed\n'
    status=1
  fi
  return "$status"
}
