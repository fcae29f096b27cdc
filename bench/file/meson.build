rapidjson_dep = dependency('RapidJSON', include_type: 'system', required: false)

if not (benchmark_dep.found() and cli_dep.found() and bench_json_dep.found() and rapidjson_dep.found())
  reason = 'bench/file needs Google Benchmark, CLI11, nlohmann_json and RapidJSON, which bench/run installs'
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
  cpp_args: '-DBENCH_CSV_SCRIPT="@0@"'.format(meson.current_source_dir() / 'csv_lengths.py'),
  dependencies: [unjag_dep, benchmark_dep, bench_json_dep, rapidjson_dep],
  build_by_default: false,
)

foreach name : ['reading', 'lengths', 'reports', 'recipes', 'scripts']
  test(
    'file_' + name,
    python,
    args: [files('../../tests/bench' / name + '.py'), collate_file, meson.project_build_root()],
    env: {'PYTHONPATH': meson.project_source_root() / 'tests/structure'},
    suite: 'bench',
    timeout: 600,
  )
endforeach
