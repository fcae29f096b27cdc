test(
  'suite_verdicts',
  python,
  args: files('../../tests/bench/verdicts.py'),
  env: {'PYTHONPATH': meson.current_source_dir()},
  suite: 'bench',
)

if not (benchmark_dep.found() and 'xtensor' not in missing and host_machine.system() != 'windows')
  subdir_done()
endif

on_x86 = host_machine.cpu_family() == 'x86_64'

hand_loops = files(
  'hand/bags.cpp',
  'hand/causal.cpp',
  'hand/choices.cpp',
  'hand/features.cpp',
  'hand/frame.cpp',
  'hand/long_step.cpp',
  'hand/mean_pool.cpp',
  'hand/narrow.cpp',
  'hand/padding.cpp',
  'hand/pair.cpp',
  'hand/sequences.cpp',
  'hand/serve.cpp',
  'hand/specials.cpp',
  'hand/square.cpp',
  'hand/step.cpp',
  'hand/units.cpp',
  'hand/variants.cpp',
  'hand/whole_step.cpp',
)
# These are compiled as users would, and again for each forced kernel path.
collating = files(
  'library/decoders.cpp',
  'library/epochs.cpp',
  'library/features.cpp',
  'library/frame.cpp',
  'library/growth.cpp',
  'library/joined.cpp',
  'library/kinds.cpp',
  'library/padding.cpp',
  'library/pooling.cpp',
  'library/sequences.cpp',
  'library/serve.cpp',
  'library/variants.cpp',
  'library/whole_step.cpp',
)

# Each build's sources, the start and the end of its name in the report, and its flags.
builds = {
  'hand_o2': [hand_loops, 'hand', '-O2', []],
  'hand_native': [hand_loops, 'hand', '-O3-native', ['-O3', cpp.get_supported_arguments('-march=native')]],
  'automatic': [collating + files('library/formulas.cpp', 'library/maps.cpp', 'library/planning.cpp'), 'unjag', '', []],
  'portable': [collating, 'unjag', on_x86 ? '-sse2' : '-portable', ['-DUNJAG_KERNEL=portable']],
}
if on_x86
  builds += {'avx2': [collating, 'unjag', '-avx2', ['-DUNJAG_KERNEL=avx2']]}
endif

suite_parts = []
foreach name, build : builds
  suite_parts += static_library(
    name,
    build[0],
    cpp_args: [
      '-DBENCH_BUILD="@0@"'.format(name),
      '-DBENCH_NAME="@0@@1@"'.format(build[1], build[2]),
      '-DBENCH_PATH="@0@"'.format(build[2]),
      # Under a name for each build, the library has no symbol that the linker could share between two.
      '-Dunjag=unjag_' + name,
      build[3],
    ],
    dependencies: unjag_dep,
    pic: false,
    build_by_default: false,
  )
endforeach

executable(
  'measure',
  'main.cpp',
  'checks.cpp',
  'common_practice.cpp',
  'feature_inputs.cpp',
  'floor.cpp',
  'heap.cpp',
  'implementations.cpp',
  'inputs.cpp',
  'scheduler.cpp',
  'whole_jobs.cpp',
  'workloads.cpp',
  '../peers/python.cpp',
  link_whole: suite_parts,
  dependencies: [
    unjag_dep,
    xtensor_dep,
    benchmark_dep,
    dependency('threads'),
    cpp.find_library('dl', required: false),
  ],
  build_by_default: false,
)
