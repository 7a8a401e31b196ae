# The C of release 2's manual, cut out by its page, with today's header and shared library.
released = {}
foreach page, output : {'instrumenting': 'pond.c', 'bisect': 'bisect.inc', 'durability': 'durability.inc'}
  released += {page: custom_target(input: 'release2/manual.md', output: output, capture: true,
    command: ['awk', '-v', 'page=' + page + '.md',
      '/^## / { here = $2 == page } /^```/ { inside = here && /^```c$/; next } inside', '@INPUT@'])}
endforeach
shared_dep = declare_dependency(include_directories: public_include, link_with: liblogctl.get_shared_lib())
released_programs = [
  executable('pond', released['instrumenting'], dependencies: shared_dep),
  executable('fragments', 'fragments.c', released['bisect'], released['durability'], dependencies: shared_dep),
]
if box2d.found()
  released_programs += executable('game', 'release2/game.cpp', dependencies: [shared_dep, box2d])
endif

test('earlier releases', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider', meson.current_source_dir()],
  env: test_env + {'LOGCTL': logctl_exe.full_path()},
  depends: [logctl_exe, ecosim_exe, released_programs], timeout: 300)
