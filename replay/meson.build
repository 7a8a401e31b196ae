replay_include = [store_include, include_directories('.')]
window_sources = files('tick_scan.c', 'window.c', 'window_batch.c', 'window_filter.c')
compare_sources = files('compare.c', 'compare_keys.c', 'compare_span.c', 'compare_values.c',
  'compare_worlds.c')
cursor_sources = files('ahead.c', 'copy.c', 'copy_stream.c', 'cursor.c', 'history.c',
  'log.c', 'recover.c', 'view.c')
upkeep_sources = files('audit.c', 'salvage.c', 'upkeep.c', 'verify.c')
replay = static_library('replay', upkeep_sources, cursor_sources, window_sources, compare_sources,
  include_directories: replay_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'hidden')
