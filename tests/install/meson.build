test('exported symbols', find_program('symbols.sh'),
  args: [liblogctl.get_shared_lib(), files('../../include/logctl.h', 'symbols.txt')])

foreach standard : ['c99', 'c11', 'c++11']
  is_cpp = standard.startswith('c++')
  test('header as ' + standard,
    executable('header-' + standard, is_cpp ? 'header.cpp' : 'header.c',
      include_directories: public_include,
      link_with: liblogctl.get_shared_lib(),
      override_options: [
        (is_cpp ? 'cpp_std=' : 'c_std=') + standard, 'warning_level=3', 'werror=true']),
    args: meson.project_version(), env: test_env)
endforeach

if get_option('b_sanitize') == 'none'
  test('one file', find_program('one_file.sh'), args: [logctl_exe, write_scene], timeout: 300)
  test('like macOS',
    executable('like-macos', 'like_macos.c', posix_source, '../../store/os/unix.c',
      '../../store/os/no_shared.c', '../../cli/os/posix.c',
      c_args: ['-D_GNU_SOURCE', '-DF_SETNOSIGPIPE=73', '-DF_FULLFSYNC=51'],
      link_args: '-Wl,--wrap=fcntl64,--wrap=write,--wrap=poll',
      include_directories: [library_include, '../../cli/os'],
      dependencies: [threads, dependency('criterion')]))
endif
