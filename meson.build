project(
  'unjag',
  'cpp',
  version: '0.3.0',
  meson_version: '>=1.0',
  # These reach only the tests, which are template-heavy and so build fastest unoptimised.
  default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true', 'optimization=0', 'debug=false'],
)

cpp = meson.get_compiler('cpp')

xsimd_dep = dependency('xsimd', version: '>=8.1', include_type: 'system', allow_fallback: true, required: false)
# xsimd is header-only, so being on the compiler's include path is as good as being installed.
if not xsimd_dep.found() and not cpp.has_header('xsimd/xsimd.hpp')
  message('xsimd was not found. Results are the same, but only x86-64 gets vector kernels.')
endif

unjag_dep = declare_dependency(include_directories: 'include', dependencies: xsimd_dep)
meson.override_dependency('unjag', unjag_dep)

if meson.is_subproject()
  subdir_done()
endif

fs = import('fs')

install_subdir('include/unjag', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  name: 'unjag',
  description: 'Token lists to batch tensors, in header-only C++20',
  requires: xsimd_dep.type_name() == 'pkgconfig' ? 'xsimd' : [],
  install_dir: get_option('datadir') / 'pkgconfig',
)

cmake_dir = get_option('datadir') / 'cmake' / 'unjag'
install_data('.cmake/unjag-target.cmake', install_dir: cmake_dir)
foreach name : ['unjag-config.cmake', 'unjag-config-version.cmake']
  configure_file(
    input: '.cmake' / name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'cmake_dir': get_option('prefix') / cmake_dir,
      'include_dir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: cmake_dir,
  )
endforeach

add_project_arguments(cpp.get_supported_arguments('-Wconversion', '-Wshadow'), language: 'cpp')

subdir('tests')
if fs.exists('bench/meson.build') and not meson.is_cross_build()
  subdir('bench')
endif
