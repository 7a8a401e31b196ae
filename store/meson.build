store_include = [codec_include, include_directories('.')]
store_sources = files(
  'env.c', 'flusher.c', 'logfile.c', 'retention.c', 'revolver.c', 'scan.c',
  'sink.c', 'stream.c', 'thread.c', 'tree.c',
  'tree_check.c', 'writer.c', 'writes.c')
store = static_library('store', store_sources,
  include_directories: store_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
