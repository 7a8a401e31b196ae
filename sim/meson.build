inih = dependency('inih', required: get_option('blueprints'))
ecosim_deps = [logctl_dep, system_dep, libm, exact_math, threads, inih]

# The world and its log, apart, so that tests can hold the live tables against the replay.
ecosim_dep = declare_dependency(
  link_with: static_library('ecosim',
    'barrier.c', 'blueprint.c', 'fatal.c', 'record.c', 'schedule.c', 'systems.c', 'table.c',
    'world.c',
    inih.found() ? 'settings.c' : 'no_settings.c',
    dependencies: ecosim_deps),
  include_directories: include_directories('.'),
  dependencies: ecosim_deps)

ecosim_exe = executable('ecosim',
  'fault.c', 'main.c', 'options.c', 'planner.c', 'restore.c', 'timing.c', system_resources,
  dependencies: ecosim_dep)
