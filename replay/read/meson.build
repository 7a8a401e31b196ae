sources = files(
  'cursor.c',
  'history.c',
  'log.c',
  'read_ahead.c',
  'tick_scan.c',
  'view.c',
  'window.c',
  'window_batch.c',
  'window_filter.c',
)
