# The ground floor of both the command and ecosim.
if host_machine.system() == 'windows'
  sources = files('process_windows.c', 'windows.c')
  system_deps = cc.find_library('shlwapi')
  system_resources = import('windows').compile_resources('windows.rc',
    depend_files: 'windows.manifest', include_directories: include_directories('.'))
  system_link_args = ['-Wl,--stack,8388608'] # as much as Linux gives
else
  sources = files('posix.c', 'process_posix.c')
  system_deps = cc.find_library('dl', required: false)
  system_resources = []
  system_link_args = []
endif
system_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('system', sources),
  link_args: system_link_args,
  dependencies: system_deps)
