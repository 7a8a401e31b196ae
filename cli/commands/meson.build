sources = files(
  'append.c',
  'bisect.c',
  'diff.c',
  'dump.c',
  'hash.c',
  'history.c',
  'info.c',
  'materialize.c',
  'plot.c',
  'shorten.c',
  'slice.c',
  'verify.c',
)
