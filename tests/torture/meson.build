# Quick seeded versions run as tests; the scripts beside this file run the full ones.

kills = executable('kills', 'kills.c', 'doom.c', '../support/model_check.c', '../support/scratch.c',
  '../support/model_check_rows.c',
  include_directories: '../support', dependencies: [scenario_dep, dependency('criterion')])
test('kills', kills, env: test_env, timeout: 120)
# The manual's crash handler, cut out of its page. A linter cannot see that its call is safe.
guard = custom_target(input: '../../docs/durability.md', output: 'guard.h', capture: true,
  command: ['awk',
    '/^```/ { inside = /^```c$/ && ++block == 1; next }' +
    'inside { print $0 " // NOLINT(bugprone-signal-handler)" }',
    '@INPUT@'])
crashes = executable('crashes', 'crashes.c', guard, include_directories: '../support',
  dependencies: scenario_dep)
test('crashes', crashes,
  args: [meson.current_build_dir() / 'crashes.log', '0', '40'], env: test_env, timeout: 300)
test('soak', executable('soak', 'soak.c', dependencies: logctl_dep),
  args: [meson.current_build_dir() / 'soak.log', '300000', '2000', '65536'],
  env: test_env, timeout: 120)

# They replace malloc and the file calls, which a thread sanitizer must do itself.
if not get_option('b_sanitize').contains('thread')
  story_dep = declare_dependency(
    link_whole: static_library('story', 'inject.c', 'story.c', include_directories: '../support',
      dependencies: scenario_dep),
    include_directories: '../support',
    dependencies: [scenario_dep, cc.find_library('dl', required: false)])
  test('injected faults',
    executable('faults', 'faults.c', dependencies: story_dep, export_dynamic: true),
    args: ['0', get_option('b_sanitize') == 'none' ? '97' : '499'], env: test_env, timeout: 300)
  test('power loss',
    executable('power-loss', 'power_loss.c', dependencies: story_dep, export_dynamic: true),
    args: ['1', '4'], env: test_env, timeout: 300)
endif

if use_linux
  shared_module('fake-cluster', 'fake_cluster.c', name_prefix: '',
    override_options: ['b_sanitize=none'])
endif

damage = executable('damage', 'damage.c', 'specimen.c', dependencies: logctl_dep)
test('damage', find_program('damage.sh'), args: [meson.project_build_root(), '150'],
  depends: [damage, logctl_exe], env: test_env, timeout: 300)
