# Quick seeded versions run as tests; the scripts beside this file run the full ones.

test('kills', executable('kills', 'kills.c', '../model_check.c', '../scratch.c',
    include_directories: '..', dependencies: [scenario_dep, dependency('criterion')]),
  env: test_env, timeout: 120)
test('soak', executable('soak', 'soak.c', dependencies: logctl_dep),
  args: [meson.current_build_dir() / 'soak.log', '300000', '2000', '65536'],
  env: test_env, timeout: 120)
