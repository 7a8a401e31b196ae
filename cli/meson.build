cli_include = include_directories('.')
subdir('in')

logctl_exe = executable('logctl',
  'main.c', 'messages.c', 'options.c', 'progress.c',
  input_sources,
  include_directories: cli_include,
  dependencies: [logctl_dep, input_deps],
  build_by_default: false,
  install: true)
