# Tests are found by their folder when the build is configured, so adding one edits no list.
#
#   unit/**/*.cpp           doctest cases, in a folder for their layer; linked into one program
#   compositions/*.cpp      the same, for the property test that composes the operations
#   programs/*.cpp          a program each, as is ../docs/examples/*.cpp: it passes by exiting with 0, or skips with 77
#   api/*.cpp               the same, for the programs that must keep working in every release
#   conformance/*.cpp       linked into `replay`, which answers cases/*.jsonl
#   compile_fail/*.cpp      mistakes and their messages; see structure/compile_fail.py
#   ../README.md, ../docs/  their C++ blocks; see structure/docs.py

python = find_program('python3')
find = [python, files('setup/find.py'), meson.current_source_dir()]

# Installing needs none of these, so a missing one fails the tests and not the configuration.
test_deps = {}
missing = []
foreach name, header : {'doctest': 'doctest/doctest.h', 'nlohmann_json': 'nlohmann/json.hpp'}
  test_deps += {name: dependency(name, include_type: 'system', required: false)}
  if not test_deps[name].found() and not cpp.has_header(header)
    missing += name
  endif
endforeach
xtensor_dep = dependency('xtensor', include_type: 'system', required: false)
if not (meson.is_cross_build() or xtensor_dep.found() or cpp.has_header('xtensor/core/xtensor_config.hpp')
        or cpp.has_header('xtensor/xtensor_config.hpp'))
  missing += 'xtensor'
endif
if missing.length() > 0
  reason = 'The tests need @0@, which tests/run installs.'.format(', '.join(missing))
  message(reason)
  test('dependencies', python, args: ['-c', 'import sys; sys.exit(sys.argv[1])', reason])
  subdir_done()
endif

json_dep = test_deps['nlohmann_json']
test_dep = declare_dependency(
  # Collecting its garbage less often saves GCC a tenth of the time.
  compile_args: cpp.get_id() == 'gcc' ? ['--param=ggc-min-heapsize=1000000'] : [],
  include_directories: '.',
  dependencies: [unjag_dep, xtensor_dep, meson.is_cross_build() ? [] : dependency('threads')],
)
doctest_args = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS']
if host_machine.system() == 'wasi'
  doctest_args += ['-DDOCTEST_CONFIG_NO_EXCEPTIONS_BUT_WITH_ALL_ASSERTS', '-DDOCTEST_CONFIG_NO_MULTITHREADING']
endif
doctest_dep = declare_dependency(
  compile_args: doctest_args,
  dependencies: [test_dep, test_deps['doctest']],
)
doctest_main = static_library('doctest_main', 'setup/doctest_main.cpp', dependencies: doctest_dep, build_by_default: false)

# A cross file, or `tests/run --only`, narrows the suite to some of the unit tests.
only = meson.get_external_property('unit_tests', [])
whole_suite = only.length() == 0

precompiled = whole_suite ? {'cpp_pch': 'setup/precompiled/library.hpp'} : {}

patterns = []
foreach name : whole_suite ? ['*'] : only
  patterns += 'unit/**' / name + '.cpp'
endforeach
unit = executable(
  'unit_tests',
  run_command(find, patterns, check: true).stdout().split(),
  link_whole: doctest_main,
  dependencies: doctest_dep,
  build_by_default: false,
  kwargs: precompiled,
)
test('unit', unit, suite: 'unit', timeout: 1800, priority: 1)

if whole_suite or meson.get_external_property('conformance', false)
  replay_sources = run_command(find, 'conformance/*.cpp', check: true).stdout().split()
  if replay_sources.length() > 0
    replay = executable('replay', replay_sources, dependencies: [test_dep, json_dep], build_by_default: false)
    subdir('cases')
  else
    test('cases', python, args: [files('setup/skip.py'), 'tests/conformance has no source'], suite: 'cases')
  endif
endif

if not whole_suite
  subdir_done()
endif

compositions = executable(
  'compositions',
  run_command(find, 'compositions/*.cpp', check: true).stdout().split(),
  link_whole: doctest_main,
  dependencies: doctest_dep,
  build_by_default: false,
  kwargs: precompiled,
)
test('compositions', compositions, suite: 'compositions', timeout: 1800, priority: 1)

programs = {}
foreach suite, pattern : {'programs': 'programs/*.cpp', 'api': 'api/*.cpp', 'examples': '../docs/examples/*.cpp'}
  foreach source : run_command(find, pattern, check: true).stdout().split()
    programs += {source: suite}
  endforeach
endforeach

# Only the sources of one target can share a precompiled header.
compiled = static_library('programs', programs.keys(), dependencies: test_dep, build_by_default: false, kwargs: precompiled)
foreach source, suite : programs
  name = fs.stem(source)
  program = executable(
    suite + '_' + name,
    objects: compiled.extract_objects(source),
    dependencies: test_dep,
    link_language: 'cpp',
    build_by_default: false,
  )
  test(name, program, suite: suite, timeout: 600)
endforeach

subdir('structure')

foreach folder : ['interop', 'modes']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
