if not (benchmark_dep.found() and cli_dep.found() and bench_json_dep.found())
  reason = 'bench/file needs Google Benchmark, CLI11 and nlohmann_json, which bench/run installs'
  test('file', python, args: [files('../../tests/setup/skip.py'), reason], suite: 'bench')
  subdir_done()
endif

collate_file = executable(
  'collate_file',
  ['main.cpp', 'settings.cpp', 'strategies.cpp'],
  dependencies: [unjag_dep, benchmark_dep, cli_dep, bench_json_dep],
  build_by_default: false,
)

foreach name : ['reading', 'reports', 'recipes']
  test(
    'file_' + name,
    python,
    args: [files('../../tests/bench' / name + '.py'), collate_file, meson.project_build_root()],
    env: {'PYTHONPATH': meson.project_source_root() / 'tests/structure'},
    suite: 'bench',
    timeout: 600,
  )
endforeach
