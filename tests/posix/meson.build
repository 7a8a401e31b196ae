# The same test programs, linked again with store/os/posix.c. It comes before the library, and
# defines all that linux.c does, so the linker leaves that out. -Dposix=true runs every test with it.
posix_part = static_library('posix', posix_source, include_directories: library_include)
posix_log = meson.current_build_dir() / '@0@.log'

foreach name, run : {
  'suite': [suite, ['--filter', '@(kernel|live|rollback|threads|upkeep|writer)/!(are_named*)']],
  'thread-stress': [thread_stress, posix_log.format('thread-stress')],
  'kills': [kills, []],
  'crashes': [crashes, [posix_log.format('crashes'), '0', '14']],
}
  test(name + ' with plain POSIX',
    executable(name, objects: run[0].extract_all_objects(recursive: false),
      link_whole: posix_part, dependencies: suite_deps),
    args: run[1], env: test_env + {'KILLS': '10'}, suite: 'posix', timeout: 300)
endforeach

foreach name, part : {'linux': [], 'posix': posix_part}
  test('locks with ' + name + '.c',
    executable('locks-' + name, 'test_locks.c', '../support/scratch.c', include_directories: '../support',
      link_whole: part, dependencies: [logctl_dep, dependency('criterion')]),
    env: test_env, suite: 'posix')
endforeach

test('large pages',
  executable('pages', 'test_pages.c', '../support/scratch.c', include_directories: '../support',
    dependencies: [logctl_dep, lmdb, dependency('criterion')]),
  env: test_env, suite: 'posix', timeout: 120)
