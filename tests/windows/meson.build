# run.sh runs these under Wine.
executable('suite', portable_suite_sources, 'doom.c', 'mkdtemp.c', 'test_held.c',
  '../support/runner/runner.c', '../torture/kills.c',
  include_directories: ['../support', '../support/runner', '../torture'],
  dependencies: [scenario_dep, ecosim_dep, system_dep])

# The manual's exception filter, cut out of its page.
executable('crash', 'crash.c',
  custom_target(input: '../../docs/durability.md', output: 'guard.c', capture: true,
    command: ['awk', '/^```/ { inside = /^```c$/ && ++block == 2; next } inside', '@INPUT@']),
  include_directories: public_include,
  link_args: '-municode',
  link_with: liblogctl.get_shared_lib())
