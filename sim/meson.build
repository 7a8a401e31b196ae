# Everything but the command line, so that tests can hold the live tables against the log.
ecosim_dep = declare_dependency(
  link_with: static_library('ecosim', 'record.c', 'systems.c', 'table.c', 'world.c',
    dependencies: [logctl_dep, libm]),
  include_directories: include_directories('.'),
  dependencies: [logctl_dep, libm])

ecosim_exe = executable('ecosim', 'main.c', 'options.c', dependencies: ecosim_dep)
