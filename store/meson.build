store_include = [codec_include, include_directories('.')]
store = static_library('store', [],
  include_directories: store_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
