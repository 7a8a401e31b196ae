sources = files(
  'compare.c',
  'compare_keys.c',
  'compare_span.c',
  'compare_values.c',
  'compare_worlds.c',
  'grouping.c',
  'partings.c',
  'row_past.c',
  'spread.c',
  'verdict.c',
)
