sources = files(
  'series.c',
  'summary.c',
  'trace.c',
)
