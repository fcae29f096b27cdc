# The ways an engine builds: without exceptions or RTTI, with other -m flags or -ffast-math, among its own macros.

test(
  'headers',
  python,
  args: ['-B', files('headers.py'), meson.project_build_root(), include_root],
  depends: version,
  suite: 'modes',
  timeout: 600,
)

if host_machine.system() == 'linux'
  # The unit tests instantiate most of the library.
  test('symbols', python, args: [files('symbols.py'), unit], suite: 'modes', timeout: 600)
endif

fast_math = executable(
  'fast_math',
  'fast_math.cpp',
  cpp_args: cpp.get_supported_arguments('-ffast-math'),
  override_options: ['optimization=2'],
  dependencies: test_dep,
  build_by_default: false,
)
test('fast_math', fast_math, suite: 'modes')

# Only the optimiser gives these programs' warnings.
foreach name : ['constant_count', 'short_lists']
  optimised = executable(name, name + '.cpp', override_options: ['optimization=2'], dependencies: test_dep, build_by_default: false)
  test(name, optimised, suite: 'modes')
endforeach

studio = '../../docs/examples/studio'
several_files = executable('several_files', studio / 'observe.cpp', studio / 'main.cpp', dependencies: test_dep, build_by_default: false)
test('several_files', several_files, suite: 'modes')

# A sanitizer's shadow memory would make the core file huge.
if host_machine.system() == 'linux' and not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  debugged = executable(
    'debugged',
    'debugger.cpp',
    override_options: ['optimization=0', 'debug=true'],
    dependencies: test_dep,
    build_by_default: false,
  )
  printers = files('../../include/unjag/interop/gdb_printers.py')
  test('debugger', python, args: ['-B', files('debugger.py'), printers, debugged], suite: 'modes', timeout: 600)
else
  test('debugger', python, args: [files('../setup/skip.py'), 'gdb needs a native Linux build with no sanitizer'], suite: 'modes')
endif

if cpp.get_id() == 'clang'
  # It builds only if the warnings are exactly those that its comments expect.
  dangling = executable(
    'dangling',
    'dangling.cpp',
    cpp_args: ['-Xclang', '-verify'],
    override_options: ['werror=false'],
    dependencies: test_dep,
    build_by_default: false,
  )
  test('dangling', dangling, suite: 'modes')
  if host_machine.cpu_family() == 'x86_64'
    test('as_clang_cl', executable('as_clang_cl', 'as_clang_cl.cpp', dependencies: test_dep, build_by_default: false), suite: 'modes')
  endif
else
  test('dangling', python, args: [files('../setup/skip.py'), 'only Clang has these warnings'], suite: 'modes')
endif

bare = ['-fno-exceptions', '-fno-rtti']
uses_xsimd = host_machine.cpu_family() != 'x86_64' or get_option('b_sanitize') != 'none'
if uses_xsimd and not cpp.compiles('#include <xsimd/xsimd.hpp>', args: bare, dependencies: xsimd_dep)
  reason = 'this compiler cannot build this xsimd without exceptions; try --deps current'
  test('without_exceptions', python, args: [files('../setup/skip.py'), reason], suite: 'modes')
  subdir_done()
endif

no_allocation = executable('no_allocation', 'no_allocation.cpp', cpp_args: bare, dependencies: test_dep, build_by_default: false)
test('no_allocation', no_allocation, suite: 'modes', timeout: 600)

modes = {'ordinary': [], 'without_exceptions': bare}
if host_machine.cpu_family() == 'x86_64'
  modes += {'with_avx2': ['-mavx2']}
endif

# Unoptimised, so that the library's functions stay symbols that the linker chooses among.
as_object = {'dependencies': test_dep, 'override_options': ['optimization=0'], 'build_by_default': false}
mixed = static_library('mixed', 'mixed.cpp', kwargs: as_object)
modules = {}
foreach mode, flags : modes
  modules += {mode: static_library(mode, 'module.cpp', cpp_args: [flags, '-DFUNCTION=collate_' + mode], kwargs: as_object)}
endforeach

foreach first, first_module : modules
  order = [first_module]
  foreach mode, module : modules
    order += mode == first ? [] : module
  endforeach
  name = first + '_first'
  test(name, executable(name, link_whole: [order, mixed], link_language: 'cpp', kwargs: as_object), suite: 'modes')
endforeach
