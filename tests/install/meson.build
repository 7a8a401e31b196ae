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
