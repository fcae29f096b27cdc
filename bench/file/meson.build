# libcsv has no pkg-config file, and `has_header` would remember its absence after bench/run has installed it.
has_csv = run_command(cpp.cmd_array(), '-E', files('csv_parser.hpp'), check: false).returncode() == 0

if not (benchmark_dep.found() and cli_dep.found() and bench_json_dep.found() and has_csv)
  reason = 'bench/file needs Google Benchmark, CLI11, nlohmann_json and libcsv, which bench/run installs'
  test('file', python, args: [files('../../tests/setup/skip.py'), reason], suite: 'bench')
  subdir_done()
endif

# Optimising CLI11 would only lengthen the first run.
command_line = static_library(
  'command_line',
  'settings.cpp',
  dependencies: cli_dep,
  override_options: ['optimization=0'],
  build_by_default: false,
)
collate_file = executable(
  'collate_file',
  ['main.cpp', 'strategies.cpp'],
  link_with: command_line,
  link_args: '-lcsv',
  dependencies: [unjag_dep, benchmark_dep, bench_json_dep],
  build_by_default: false,
)

foreach name : ['reading', 'lengths', 'reports', 'recipes']
  test(
    'file_' + name,
    python,
    args: [files('../../tests/bench' / name + '.py'), collate_file, meson.project_build_root()],
    env: {'PYTHONPATH': meson.project_source_root() / 'tests/structure'},
    suite: 'bench',
    timeout: 600,
  )
endforeach
