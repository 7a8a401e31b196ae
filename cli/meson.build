cli_include = include_directories('.')
subdir('diff')
subdir('in')
subdir('out')
subdir('plot')

# Everything but main, so that the fuzz targets can call the commands.
cli = static_library('cli',
  'messages.c', 'options.c', 'progress.c', 'range.c',
  'number_text.c', 'output.c', 'quote.c', 'shortest.cpp',
  'materialize.c', 'export.c',
  'bisect.c', 'compare_options.c', 'run_file.c',
  'verdict.c', 'verdict_json.c', 'verdict_many.c', 'verdict_text.c',
  'dump.c', 'hash.c', 'info.c',
  'history.c', 'new_log.c', 'shorten.c', 'slice.c', 'verify.c',
  diff_sources,
  input_sources,
  output_sources,
  plot_sources,
  include_directories: cli_include,
  dependencies: [logctl_dep, input_deps, output_deps],
  # Nothing here throws, and without exceptions the program need not load the C++ runtime.
  override_options: ['cpp_eh=none'])
cli_dep = declare_dependency(
  include_directories: cli_include,
  link_with: cli,
  dependencies: [logctl_dep, input_deps])
logctl_exe = executable('logctl', 'main.c', dependencies: cli_dep, install: true)
