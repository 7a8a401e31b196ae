replay_include = [store_include, include_directories('.')]
replay = static_library('replay', [],
  include_directories: replay_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
