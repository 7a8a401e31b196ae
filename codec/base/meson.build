sources = files(
  'buffer.c',
  'error.c',
  'slots.c',
  'types.c',
)
