version = executable(
  'version',
  'version.cpp',
  cpp_args: '-DMESON_VERSION="@0@"'.format(meson.project_version()),
  dependencies: test_dep,
  build_by_default: false,
)
test('version', version, suite: 'structure')

# Headers that an adapter includes from its engine. `tests/run --engines` compiles those adapters in any case.
has_dlpack = cpp.has_header_symbol('dlpack/dlpack.h', 'DLManagedTensorVersioned')  # Debian 12 has only 0.6
engine_headers = {
  'onnxruntime_cxx_api.h': cpp.has_header('onnxruntime_cxx_api.h'),
  'llama.h': cpp.has_header('llama.h'),
  'dlpack/dlpack.h': has_dlpack,
}

include_root = meson.project_source_root() / 'include'
lower = []
upper = []
all_includes = ''
foreach header : run_command(python, '../setup/find.py', include_root, '**/*.hpp', check: true).stdout().split()
  absent = []
  foreach engine, found : header.startswith('unjag/interop/') ? engine_headers : {}
    if fs.read(include_root / header).contains('#include <@0@>'.format(engine)) and not found
      absent += engine
    endif
  endforeach
  if absent.length() > 0
    test(header, python, args: [files('../setup/skip.py'), absent[0] + ' is not installed'], suite: 'structure')
    continue
  endif
  # Included twice, to show that it has a guard.
  line = '#include <@0@>\n'.format(header)
  alone = configure_file(input: 'includes.cpp.in', output: header.underscorify() + '.cpp', configuration: {'includes': line + line})
  if header.split('/')[1] in ['core', 'kernel', 'schema']
    lower += alone
  else
    upper += alone
  endif
  all_includes += line
endforeach

# A definition that lacks `inline` is then in several objects, and the link fails.
together = []
foreach name : ['all_headers.cpp', 'all_headers_again.cpp']
  together += configure_file(input: 'includes.cpp.in', output: name, configuration: {'includes': all_includes})
endforeach
foreach name, sources : {'lower_headers_alone': lower, 'upper_headers_alone': upper, 'one_definition': together}
  extra = name == 'upper_headers_alone' ? {'cpp_pch': '../setup/precompiled/system.hpp'} : {}
  program = executable(name, 'linked.cpp', sources, dependencies: test_dep, build_by_default: false, kwargs: extra)
  test(name, program, suite: name == 'one_definition' ? 'structure' : 'headers')
endforeach

# Without `depends`, Meson 1.0 builds every other test before it runs one of these alone.
test('layers', python, args: [files('layers.py'), include_root], depends: version, suite: 'structure')
test('names', python, args: [files('names.py'), meson.project_source_root()], depends: version, suite: 'structure')
foreach name, folder : {'compile_fail': 'tests/compile_fail', 'docs': '.'}
  test(
    name,
    python,
    args: ['-B', files(name + '.py'), meson.project_build_root(), meson.project_source_root() / folder],
    depends: version,
    suite: name,
    priority: 1,
    timeout: 1800,
  )
endforeach
