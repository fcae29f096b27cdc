# `tests/run --only` asks for unit tests alone.
if meson.get_external_property('unit_tests', []).length() > 0
  subdir_done()
endif

# The benchmarks' libraries are optional: each folder checks for those it needs. Nothing here is built by default.
benchmark_dep = dependency('benchmark', include_type: 'system', required: false)
cli_dep = dependency('CLI11', include_type: 'system', required: false)
bench_json_dep = dependency('nlohmann_json', include_type: 'system', required: false)

foreach folder : ['file', 'suite', 'embed']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
