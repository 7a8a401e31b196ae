sources = files(
  'changes.c',
  'cursor.c',
  'history.c',
  'hold.c',
  'log.c',
  'read_ahead.c',
  'stills.c',
  'tick_scan.c',
  'view.c',
  'window.c',
  'window_batch.c',
  'window_filter.c',
)
