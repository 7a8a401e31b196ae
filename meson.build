project('logctl', 'c', 'cpp',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c17', 'cpp_std=c++17', 'buildtype=release', 'warning_level=2'])

cc = meson.get_compiler('c')
# Results must not depend on whether the CPU fuses a multiply with an add.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', language: ['c', 'cpp'])
add_project_arguments('-Wshadow', '-Wstrict-prototypes', '-Wvla', language: 'c')

threads = dependency('threads')
libm = cc.find_library('m', required: false)
zstd = dependency('libzstd')
library_deps = [dependency('lmdb'), zstd, dependency('libxxhash', version: '>=0.8.0'), threads, libm]

# A room sees the headers of the rooms before it, and no others.
public_include = include_directories('include')
subdir('codec')
subdir('store')
subdir('replay')

liblogctl = both_libraries('logctl',
  link_whole: [codec, store, replay],
  dependencies: library_deps,
  version: meson.project_version(),
  install: true)
logctl_dep = declare_dependency(
  include_directories: public_include,
  link_with: liblogctl.get_static_lib(),
  dependencies: library_deps)
install_headers('include/logctl.h')

subdir('cli')
subdir('sim')
subdir('tests')
