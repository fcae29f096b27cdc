# The adapters that need no engine. `tests/run --engines` has the others, and installs DLPack's header.

if not has_dlpack
  test('dlpack', python, args: [files('../setup/skip.py'), 'DLPack 1.x is not installed'], suite: 'interop')
endif

interop = executable(
  'interop_tests',
  'arrow.cpp',
  'tensors.cpp',
  'xtensor_values.cpp',
  cpp_args: has_dlpack ? ['-DWITH_DLPACK'] : [],
  link_whole: doctest_main,
  dependencies: doctest_dep,
  build_by_default: false,
)
test('interop', interop, suite: 'interop', timeout: 600)
