# budgets.py compiles the files in probes/ itself, since it times the compiler.
if benchmark_dep.found()
  foreach level : ['0', '2']
    executable(
      'frame_O' + level,
      'frame.cpp',
      dependencies: [unjag_dep, benchmark_dep],
      override_options: ['optimization=' + level],
      build_by_default: false,
    )
  endforeach
endif
