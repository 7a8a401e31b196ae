# No include path is given, so the only header that the program can see is the copy beside it.
test('release 1 program',
  executable('release1-program', 'release1/program.c', 'release1/program_read.c',
    link_with: liblogctl.get_shared_lib()),
  args: files('../golden/truncated.log'),
  workdir: meson.current_build_dir(),
  env: test_env, timeout: 120)

test('release 1 commands and files', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_promises.py')],
  env: test_env + {'LOGCTL': logctl_exe.full_path()},
  depends: logctl_exe, timeout: 300)
