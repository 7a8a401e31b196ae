# Without these, Criterion passes a test whose process leaks or meets undefined behaviour.
test_env = {
  'ASAN_OPTIONS': 'abort_on_error=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
}

# The tests run on Linux, and use glibc's extensions even where the product may not.
logctl_dep = declare_dependency(dependencies: logctl_dep, compile_args: '-D_GNU_SOURCE',
  include_directories: ['support', library_include])

# The naive model and the seeded writes that drive it.
scenario_deps = [logctl_dep, libm, exact_math, dependency('libxxhash')]
scenario_dep = declare_dependency(
  link_with: static_library('scenario', 'support/model.c', 'support/scenario.c', 'support/series.c', 'support/swarm.c',
    'support/scenario_ecs.c', 'support/scenario_grid.c',
    dependencies: scenario_deps),
  dependencies: scenario_deps)
write_scenario = executable('write-scenario', 'support/write_scenario.c',
  include_directories: library_include, dependencies: scenario_dep)
write_scene = executable('write-scene', 'support/write_scene.c', dependencies: scenario_deps)
replay_hashes = executable('replay-hashes', 'support/replay_hashes.c', dependencies: scenario_deps)
print_cursor = executable('print-cursor', 'support/print_cursor.c', dependencies: logctl_dep)

portable_suite_sources = files(
  'codec/test_links.c',
  'codec/test_many_keys.c',
  'codec/test_model.c',
  'replay/test_blame.c',
  'replay/test_builds.c',
  'replay/test_changes.c',
  'replay/test_compare.c',
  'replay/test_compare_changes.c',
  'replay/test_compare_random.c',
  'replay/test_find.c',
  'replay/test_hashes.c',
  'replay/test_live.c',
  'replay/test_mixed.c',
  'replay/test_order.c',
  'replay/test_resume.c',
  'replay/test_sameness.c',
  'replay/test_series.c',
  'replay/test_upkeep.c',
  'replay/test_verdict.c',
  'replay/test_window.c',
  'sim/test_ecosim.c',
  'store/test_columns.c',
  'store/test_first_tick.c',
  'store/test_marks.c',
  'store/test_rollback.c',
  'store/test_structs.c',
  'support/model_check.c',
  'support/model_check_rows.c',
  'support/scratch.c',
  'support/small_run.c',
)
if host_machine.system() == 'windows'
  subdir('windows')
  subdir_done()
endif

suite_sources = portable_suite_sources + files(
  'codec/test_format_1.c',
  'codec/test_lists.c',
  'replay/test_cursor.c',
  'replay/test_outlook.c',
  'replay/test_parts.c',
  'replay/test_report.c',
  'replay/test_tiles.c',
  'store/test_additions.c',
  'store/test_harm.c',
  'store/test_huge_ticks.c',
  'store/test_kernel.c',
  'store/test_memory.c',
  'store/test_threads.c',
  'store/test_writer.c',
)

suite_deps = [scenario_dep, ecosim_dep, dependency('criterion')]
suite = executable('suite', suite_sources,
  c_args: '-DGOLDEN="@0@"'.format(meson.current_source_dir() / 'golden'),
  dependencies: suite_deps, export_dynamic: true)
# Only Linux's own file names and places threads.
posix_filter = ['--filter', '!(threads/are_named*)']
test('library', suite, args: use_linux ? [] : posix_filter, env: test_env, timeout: 300)
test('library with portable kernels', suite,
  args: ['--filter', 'model/@(smooth|decimals|sparse|churn|bodies|repeats)'],
  env: test_env + {'LOGCTL_SIMD': 'off'}, timeout: 300)

test('other platforms',
  executable('platform', 'store/test_platform.c', 'support/scratch.c',
    dependencies: [scenario_dep, dependency('criterion')]),
  env: test_env, timeout: 120)

careless_kernels = static_library('careless-kernels', '../codec/kernels/kernels.c',
  c_args: ['-DKERNEL_SET=lc_kernels_careless', '-DKERNEL_SET_NAME="careless"', '-ffast-math',
    '-ffp-contract=fast', cc.get_supported_arguments('-march=haswell')],
  include_directories: library_include, dependencies: library_deps)
test('arithmetic',
  executable('arithmetic', 'codec/test_arithmetic.c', 'support/scratch.c', link_with: careless_kernels,
    include_directories: library_include,
    dependencies: [logctl_dep, exact_math, dependency('criterion')]),
  env: test_env)

test('text', executable('text', 'replay/test_text.c', dependencies: [cli_dep, dependency('criterion')]),
  env: test_env, timeout: 120)

thread_stress = executable('thread-stress', 'store/thread_stress.c', dependencies: scenario_dep)
test('threads', thread_stress,
  args: meson.current_build_dir() / 'thread-stress.log', env: test_env, timeout: 120)

# The manual's C example, cut out of its page.
pond = executable('pond',
  custom_target(input: '../docs/instrumenting.md', output: 'pond.c', capture: true,
    command: ['awk', '/^```/ { inside = /^```c$/; next } inside', '@INPUT@']),
  dependencies: logctl_dep)

# The game of docs/game.md.
box2d = dependency('box2d', method: 'pkg-config', required: false)
if box2d.found()
  game = executable('game', '../docs/game.cpp', dependencies: [logctl_dep, box2d])
  test('game', find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('e2e/game_page.py')],
    env: test_env + {'LOGCTL': logctl_exe.full_path(), 'GAME': game.full_path()},
    depends: [logctl_exe, game], timeout: 120)
endif

# Where the system has no EnTT, ./dev puts it in build-entt/.
entt = dependency('', required: false)
foreach folder : [meson.project_source_root() / 'build-entt/include', '/usr/include']
  if import('fs').is_dir(folder / 'entt')
    entt = declare_dependency(compile_args: ['-DHAS_ENTT', '-idirafter', folder])
  endif
endforeach

subdir('zoo')

# The viewer in Chromium. Most of its time is the browser's, so the sanitizers leave it out.
if get_option('b_sanitize') == 'none'
  foreach name : ['viewer_page', 'viewer_pairs', 'viewer_pictures']
    test(name, find_program('/usr/bin/python3', 'python3'),
      args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('e2e' / name + '.py')],
      env: {
        'LOGCTL': logctl_exe.full_path(),
        'LIBLOGCTL': liblogctl.get_shared_lib().full_path(),
        'ECOSIM': ecosim_exe.full_path(),
        'WRITE_SCENE': write_scene.full_path(),
      },
      depends: [logctl_exe, liblogctl.get_shared_lib(), ecosim_exe, write_scene], timeout: 600)
  endforeach
endif

# In halves, so that two cores share it. The system's Python comes first: it is the one that sees the
# distribution's pytest.
foreach half : ['1', '2']
  test('end-to-end ' + half, find_program('/usr/bin/python3', 'python3'),
    args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
           meson.current_source_dir() / 'e2e', '--half', half],
    env: test_env + {
      'LOGCTL': logctl_exe.full_path(),
      'ECOSIM': ecosim_exe.full_path(),
      'POND': pond.full_path(),
      'PRINT_CURSOR': print_cursor.full_path(),
      'REPLAY_HASHES': replay_hashes.full_path(),
      'WRITE_SCENE': write_scene.full_path(),
      'WRITE_SCENARIO': write_scenario.full_path(),
      'ZOO': meson.current_build_dir() / 'zoo',
    },
    depends: [logctl_exe, ecosim_exe, write_scenario, write_scene, replay_hashes, print_cursor, pond, zoo],
    priority: 1,
    timeout: 1200)
endforeach

subdir('bench')
subdir('compat')
subdir('fuzz')
subdir('install')
subdir('torture')
if use_linux
  subdir('posix')
endif
