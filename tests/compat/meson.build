test('release 1 commands and files', find_program('/usr/bin/python3', 'python3'),
  args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider', files('test_promises.py')],
  env: test_env + {'LOGCTL': logctl_exe.full_path()},
  depends: logctl_exe, timeout: 300)
