# The one example that links a library of the project's own set. Meson takes its headers and its code from one place.

onnxruntime = meson.get_external_property('onnxruntime')
executable(
  'embeddings',
  '../../docs/examples/engines/embeddings.cpp',
  cpp_args: ['-isystem', onnxruntime / 'include', '-isystem', onnxruntime / 'include/onnxruntime/core/session'],
  dependencies: [
    test_dep,
    json_dep,
    dependency('benchmark', include_type: 'system'),
    cpp.find_library('onnxruntime', dirs: onnxruntime / 'lib'),
  ],
  link_args: '-L' + onnxruntime / 'lib',  # it needs the newer libstdc++ that comes with it
  build_rpath: onnxruntime / 'lib',
  build_by_default: false,
)
