# shellcheck shell=bash
# Finds or installs what the tests and the benchmark build with. Source it, then call:
#
#   use_dependencies SET NAME...
#
# NAME is a row of the table below; a compiler ($CXX), Meson, Ninja and pkg-config are implied. SET is one of:
#
#   auto       what is installed; if anything is missing, `current`; failing that, Debian's packages
#   installed  what is installed, or a list of what is missing
#   current    the pinned versions, in .deps/, whatever is installed
#   xsimd14    the same with xsimd 14
#
# Afterwards `meson` and `pkg-config` find that set, and $deps_prefix is its folder (empty for installed ones).

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tests/setup/apt.sh"
own_python=$(command -v python3 || echo python3) # the one that comes with Meson in .deps/ is too new for pinned wheels

# name, a header that shows it is installed, Debian's package, conda-forge's packages
dependency_table='
meson          -                      meson               meson=1.12.0
ninja          -                      ninja-build         ninja=1.13.2
pkg-config     -                      pkg-config          pkg-config=0.29.2
xsimd          xsimd/xsimd.hpp        libxsimd-dev        xsimd=13.2.0
xtensor        xtensor.hpp            libxtensor-dev      xtensor=0.27.1 xtl=0.8.2
doctest        doctest/doctest.h      doctest-dev         doctest=2.5.2
nlohmann_json  nlohmann/json.hpp      nlohmann-json3-dev  nlohmann_json=3.12.0
benchmark      benchmark/benchmark.h  libbenchmark-dev    benchmark=1.9.5
CLI11          CLI/CLI.hpp            libcli11-dev        cli11=2.7.2
RapidJSON      rapidjson/reader.h     rapidjson-dev       rapidjson=1.1.0.post20250205
'

# dependency_column FIELDS NAME...   Print those fields of the table, as `cut` numbers them, one word a line.
dependency_column() {
  local fields=$1 name
  shift
  for name; do
    grep "^$name " <<<"$dependency_table" | tr -s ' ' | cut -d ' ' -f "$fields" | tr ' ' '\n'
  done
}

# cxx ARGUMENT...   $CXX can be several words, such as `ccache g++`.
cxx() {
  ${CXX:-c++} "$@"
}

is_installed() {
  case $1 in
    meson) [[ $(meson --version 2>/dev/null) == [1-9]* ]] ;;
    ninja | pkg-config) command -v "$1" >/dev/null ;;
    *)
      pkg-config --exists "$1" 2>/dev/null ||
        printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$(dependency_column 2 "$1")" |
        cxx -E -x c++ - &>/dev/null
      ;;
  esac
}

missing_dependencies() {
  local name
  for name; do is_installed "$name" || echo "$name"; done
}

# conda_install FOLDER PIN...   Into .deps/FOLDER, unless those pins are there already.
conda_install() {
  local prefix=$root/.deps/$1 conda
  [[ $(cat "$prefix/pins" 2>/dev/null) != "${*:2}" ]] || return 0
  if ! conda=$(command -v micromamba || command -v conda); then
    echo "Pinned dependencies need micromamba or conda, and neither is on PATH." >&2
    return 1
  fi
  echo "Installing into .deps/$1 with ${conda##*/}: ${*:2}"
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:2}" &&
    echo "${*:2}" >"$prefix/pins"
}

# pip_install FOLDER PIN...   The same, with a virtual environment.
pip_install() {
  local prefix=$root/.deps/$1
  [[ $(cat "$prefix/pins" 2>/dev/null) != "${*:2}" ]] || return 0
  "$own_python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  echo "Installing into .deps/$1 with pip: ${*:2}"
  "$own_python" -m venv --clear "$prefix"
  "$prefix/bin/pip" install --quiet --disable-pip-version-check --no-compile --prefer-binary "${@:2}"
  echo "${*:2}" >"$prefix/pins"
}

# GCC 14 on Linux, for a machine that has no compiler.
use_pinned_compiler() {
  conda_install compiler cxx-compiler=1.11.0 && PATH=$root/.deps/compiler/bin:$PATH
}

use_compiler() {
  local compiler
  read -r compiler _ <<<"${CXX:-c++}"
  command -v "$compiler" >/dev/null && return
  [[ $compiler == c++ && -f $root/.deps/compiler/pins ]] || echo "The compiler $compiler is missing."
  case $compiler in
    c++) use_pinned_compiler || apt_install g++ ;;
    g++ | g++-[0-9]*) apt_install "$compiler" ;;
    clang++ | clang++-[0-9]*) apt_install "${compiler/++/}" "libclang-rt${compiler#clang++}-dev" ;;
    *) return 1 ;;
  esac
}

# use_pinned SET   Each set holds the whole table, so that the tests and the benchmark share one download.
use_pinned() {
  local prefix=$root/.deps/$1 pins
  # shellcheck disable=SC2046 # one argument per name
  pins=$(dependency_column 4- $(cut -d ' ' -f 1 <<<"$dependency_table"))
  # shellcheck disable=SC2086 # one argument per pin
  conda_install "$1" $pins || return
  if [[ $1 == xsimd14 ]]; then
    # xtensor's package refuses xsimd 14, but xtensor includes xsimd only under XTENSOR_USE_XSIMD.
    rm -rf "$prefix/include/xsimd"
    conda_install "$1/overrides" --no-deps xsimd=14.2.0 || return
  fi

  deps_prefix=$prefix
  export PATH=$prefix/bin:$PATH
  export PKG_CONFIG_PATH=$prefix/overrides/share/pkgconfig:$prefix/lib/pkgconfig:$prefix/share/pkgconfig
  export CMAKE_PREFIX_PATH=$prefix/overrides:$prefix
}

use_dependencies() {
  local set=$1 names=(meson ninja pkg-config "${@:2}") missing
  # shellcheck disable=SC2034 # for the caller
  deps_prefix=
  use_compiler || return
  case $set in
    current | xsimd14) use_pinned "$set"; return ;;
    auto | installed) ;;
    *) echo "Unknown dependency set: $set" >&2; return 2 ;;
  esac

  missing=$(missing_dependencies "${names[@]}" | xargs)
  if [[ -n $missing && $set == auto ]]; then
    echo "Not installed: $missing"
    use_pinned current && return
    # shellcheck disable=SC2046,SC2086 # one argument per package
    apt_install $(dependency_column 3 $missing) || true
    missing=$(missing_dependencies "${names[@]}" | xargs)
  fi
  if [[ -n $missing ]]; then
    echo "Missing: $missing. Install them (Meson 1.0 or later), or put micromamba or conda on PATH." >&2
    return 1
  fi
}
