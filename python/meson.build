python = import('python').find_installation()
platlib = python.get_install_dir(pure: false)

# The package loads this with ctypes. It holds the whole library, so that a wheel needs no other
# installation of logctl. pyproject.toml installs what has this tag, and nothing else.
shared_library('logctl-python', 'arrow_stream.c',
  include_directories: public_include,
  link_whole: library_parts,
  dependencies: [library_deps, dependency('libutf8proc')],
  gnu_symbol_visibility: 'hidden',
  name_suffix: 'so',
  install: true,
  install_dir: platlib / 'logctl',
  install_tag: 'python-runtime')
install_subdir('logctl',
  exclude_directories: '__pycache__',
  install_dir: platlib,
  install_tag: 'python-runtime')
