# What find_package(logctl) reads. Meson's own module for this would make the build need CMake.
fs = import('fs')
prefix = get_option('prefix')
on_windows = host_machine.system() == 'windows'
import_library = cc.get_argument_syntax() == 'msvc' ? 'logctl.lib' : 'liblogctl.dll.a'
package_dir = get_option('libdir') / 'cmake' / 'logctl'

foreach name : ['logctl-config.cmake', 'logctl-config-version.cmake']
  configure_file(input: name + '.in', output: name,
    format: 'cmake@',
    configuration: {
      'VERSION': meson.project_version(),
      'PACKAGE_DIR': prefix / package_dir,
      'INCLUDE_DIR': prefix / get_option('includedir'),
      'SHARED': prefix / get_option(on_windows ? 'bindir' : 'libdir')
        / fs.name(liblogctl.get_shared_lib().full_path()),
      'IMPORT_LIBRARY': prefix / get_option('libdir') / import_library,
      'STATIC': prefix / get_option('libdir') / fs.name(liblogctl.get_static_lib().full_path()),
      'SYSTEM_LIBRARIES': on_windows ? 'synchronization' : 'm',
    },
    install_dir: package_dir,
    install_tag: 'devel')
endforeach
