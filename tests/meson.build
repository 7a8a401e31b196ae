# Without these, Criterion passes a test whose process leaks or meets undefined behaviour.
test_env = {
  'ASAN_OPTIONS': 'abort_on_error=1',
  'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1',
}

suite_sources = files(
  'scratch.c',
  'test_compare.c',
  'test_window.c',
)

suite = executable('suite', suite_sources,
  dependencies: [logctl_dep, dependency('criterion')])
test('library', suite, env: test_env, timeout: 300, verbose: true)

if is_variable('logctl_exe')
  # The system's Python comes first: it is the one that sees the distribution's pytest.
  python = find_program('/usr/bin/python3', 'python3')
  test('end-to-end', python,
    args: ['-B', '-m', 'pytest', '-q', '-rs', '-p', 'no:cacheprovider',
           meson.current_source_dir() / 'e2e'],
    env: test_env + {'LOGCTL': logctl_exe.full_path()},
    depends: [logctl_exe],
    timeout: 600,
    verbose: true)
endif

subdir('bench')
