assert(use_linux, 'the Python package needs Linux, and cannot be built with -Dposix=true')
python = import('python').find_installation()
platlib = python.get_install_dir(pure: false)

# The package loads this with ctypes. It holds the whole library, so that a wheel needs no other
# installation of logctl. pyproject.toml installs what has this tag, and nothing else.
shared_library('logctl-python', 'arrow_cells.c', 'arrow_memory.c', 'arrow_stream.c',
  'callbacks.c', 'dense.c', 'stretches.c', 'write_arrays.c',
  include_directories: public_include,
  link_whole: library_parts,
  dependencies: [library_deps, exact_math, dependency('libutf8proc')],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
  name_suffix: 'so',
  install: true,
  install_dir: platlib / 'logctl',
  install_tag: 'python-runtime')

# The wheel has the command twice. The one among its scripts starts without Python; this one is
# where the package can find it, wherever pip put the scripts.
executable('logctl', cli_main,
  dependencies: cli_dep,
  install: true,
  install_dir: platlib / 'logctl' / 'bin',
  install_tag: 'python-runtime')
install_subdir('logctl',
  exclude_directories: '__pycache__',
  install_dir: platlib,
  install_tag: 'python-runtime')
