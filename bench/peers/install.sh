# shellcheck shell=bash
# Installs the peers and builds the libtorch one. Source it after dependencies.sh.
# shellcheck disable=SC2154 # root comes from there

install_peers() {
  local pin pins=()
  while read -r pin; do pins+=("$pin"); done < <(grep '==' "$root/bench/peers/requirements.txt")
  [[ -f $root/.deps/peers/pins ]] ||
    echo "On Linux, torch brings gigabytes of CUDA libraries, unless pip is set up to find PyTorch's CPU builds."
  pip_install peers "${pins[@]}"
  UNJAG_PYTHON=$root/.deps/peers/bin/python
}

# installed_file PACKAGE PATH
installed_file() {
  "$UNJAG_PYTHON" -c "import importlib.metadata as m; print(m.distribution('$1').locate_file('$2'))"
}

# use_peers FOLDER   Exports UNJAG_PYTHON, BENCH_FBGEMM if that has it, and BENCH_LIBTORCH, built in that folder.
use_peers() {
  [[ ${UNJAG_PYTHON:-} ]] || install_peers
  local torch
  torch=$(installed_file torch torch)
  if BENCH_FBGEMM=$(installed_file fbgemm-gpu-cpu fbgemm_gpu/fbgemm_gpu_py.so 2>/dev/null); then export BENCH_FBGEMM; fi
  export UNJAG_PYTHON BENCH_LIBTORCH=$1/libtorch_peer.so
  mkdir -p "$1/libtorch"
  cat >"$1/libtorch/build.ninja" <<END
rule module
  command = ${CXX:-c++} -std=c++20 -O2 -fPIC -shared -MD -MF deps -isystem '$torch/include' \$in -o \$out \$
    -L'$torch/lib' -Wl,-rpath,'$torch/lib' -Wl,--no-as-needed -ltorch -ltorch_cpu -lc10
  description = Compiling the libtorch peer
  depfile = deps
build ../libtorch_peer.so: module ${root// /$ }/bench/peers/libtorch.cpp
END
  ninja -C "$1/libtorch"
}
