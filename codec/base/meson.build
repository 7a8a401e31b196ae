sources = files(
  'buffer.c',
  'error.c',
  'types.c',
)
