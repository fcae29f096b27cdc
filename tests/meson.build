# Tests are found by their folder when the build is configured, so adding one edits no list.
#
#   unit/**/*.cpp           doctest cases, in a folder for their layer; linked into one program
#   compositions/*.cpp      the same, for the property test that composes the operations
#   programs/*.cpp          a program each, as is ../docs/examples/*.cpp: it passes by exiting with 0, or skips with 77
#   api/*.cpp               the same, for the programs that use every public name
#   conformance/*.cpp       linked into `replay`, which answers cases/*.jsonl
#   compile_fail/*.cpp      mistakes and their messages; see structure/compile_fail.py
#   ../README.md, ../docs/  their C++ blocks; see structure/docs.py

# Compiling each header alone takes minutes, so it runs only when its suite is named.
add_test_setup('usual', exclude_suites: ['headers'], is_default: true)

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
# On x86-64 the library needs no xsimd. The sanitized builds use it all the same, so that its path is run natively.
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DUNJAG_DETAIL_PREFER_XSIMD', language: 'cpp')
endif
test_dep = declare_dependency(
  # Collecting its garbage less often saves GCC a tenth of the time.
  compile_args: cpp.get_id() == 'gcc' ? ['--param=ggc-min-heapsize=1000000'] : [],
  include_directories: '.',
  dependencies: [unjag_dep, xtensor_dep, meson.is_cross_build() ? [] : dependency('threads')],
)
if meson.get_external_property('onnxruntime', '') != ''
  subdir('engines')
endif

doctest_args = ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS']
if host_machine.system() == 'wasi'
  doctest_args += ['-DDOCTEST_CONFIG_NO_EXCEPTIONS_BUT_WITH_ALL_ASSERTS', '-DDOCTEST_CONFIG_NO_MULTITHREADING']
endif
wrong_float16_ties = meson.get_external_property('wrong_float16_ties', false)
if wrong_float16_ties
  doctest_args += '-DUNJAG_TEST_WRONG_FLOAT16_TIES'
endif
doctest_dep = declare_dependency(
  compile_args: doctest_args,
  dependencies: [test_dep, test_deps['doctest']],
)
doctest_main = static_library('doctest_main', 'setup/doctest_main.cpp', dependencies: doctest_dep, build_by_default: false)

# A cross file, or `tests/run --only`, narrows the suite to some of the unit tests.
only = meson.get_external_property('unit_tests', [])
whole_suite = only.length() == 0

sources = {'unit': []}
foreach name : whole_suite ? ['*'] : only
  sources += {'unit': sources['unit'] + run_command(find, 'unit/**' / name + '.cpp', check: true).stdout().split()}
endforeach
foreach name, folder : {'conformance': 'conformance', 'programs': 'programs', 'api': 'api', 'examples': '../docs/examples'}
  sources += {name: run_command(find, folder / '*.cpp', check: true).stdout().split()}
endforeach

# Only the sources of one target can share a precompiled header. A program takes its own objects, and builds no others.
compiled = static_library(
  'compiled',
  [sources['unit'], sources['conformance'], sources['programs'], sources['api'], sources['examples']],
  dependencies: [doctest_dep, json_dep],
  pic: false,
  build_by_default: false,
  kwargs: meson.is_cross_build() ? {} : {'cpp_pch': 'setup/precompiled/library.hpp'},
)
linked = {'dependencies': test_dep, 'link_language': 'cpp', 'build_by_default': false}

# Objects and not a library, which Meson would put in a group that WebAssembly's linker doesn't know.
main_object = doctest_main.extract_all_objects(recursive: false)
unit = executable('unit_tests', objects: [main_object, compiled.extract_objects(sources['unit'])], kwargs: linked)
test('unit', unit, suite: 'unit', timeout: 1800, priority: 1)

if whole_suite or meson.get_external_property('conformance', false)
  replay = executable('replay', objects: compiled.extract_objects(sources['conformance']), kwargs: linked)
  subdir('cases')
endif

if not whole_suite
  subdir_done()
endif

# Its files instantiate the same templates, so they compile faster together.
compositions = executable(
  'compositions',
  run_command(find, 'compositions/*.cpp', check: true).stdout().split(),
  link_whole: doctest_main,
  dependencies: doctest_dep,
  override_options: ['unity=on', 'unity_size=20'],
  build_by_default: false,
)
test('compositions', compositions, suite: 'compositions', timeout: 1800, priority: 2)

foreach suite : ['programs', 'api', 'examples']
  foreach source : sources[suite]
    name = fs.stem(source)
    program = executable(suite + '_' + name, objects: compiled.extract_objects(source), kwargs: linked)
    test(name, program, suite: suite, timeout: 600)
  endforeach
endforeach

subdir('structure')

foreach folder : ['interop', 'modes']
  if fs.exists(folder / 'meson.build')
    subdir(folder)
  endif
endforeach
