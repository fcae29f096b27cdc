if not (benchmark_dep.found() and 'xtensor' not in missing and host_machine.system() != 'windows')
  subdir_done()
endif

on_x86 = host_machine.cpu_family() == 'x86_64'

# Sources that are compiled more than once: the function that each build defines, its name in the report, its flags.
builds = [
  ['hand.cpp', 'hand_o2', 'hand-O2', []],
  ['hand.cpp', 'hand_native', 'hand-O3-native', ['-O3', cpp.get_supported_arguments('-march=native')]],
  ['unjag_padding.cpp', 'unjag_automatic', 'unjag', []],
  ['unjag_padding.cpp', 'unjag_portable', on_x86 ? 'unjag-sse2' : 'unjag-portable', ['-DUNJAG_KERNEL=portable']],
]
if on_x86
  builds += [['unjag_padding.cpp', 'unjag_avx2', 'unjag-avx2', ['-DUNJAG_KERNEL=avx2']]]
endif

suite_parts = []
foreach build : builds
  suite_parts += static_library(
    build[1],
    build[0],
    cpp_args: ['-DBENCH_FUNCTION=' + build[1], '-DBENCH_NAME="@0@"'.format(build[2]), build[3]],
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
  'floor.cpp',
  'heap.cpp',
  'unjag_scale.cpp',
  'unjag_sequences.cpp',
  'unjag_variants.cpp',
  'workloads.cpp',
  '../peers/python.cpp',
  link_with: suite_parts,
  dependencies: [
    unjag_dep,
    xtensor_dep,
    benchmark_dep,
    dependency('threads'),
    cpp.find_library('dl', required: false),
  ],
  build_by_default: false,
)
