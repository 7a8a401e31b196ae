codec_include = [public_include, include_directories('.')]
codec = static_library('codec', 'buffer.c', 'error.c',
  include_directories: codec_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
