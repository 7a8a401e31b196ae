sources = files(
  'buffer.c',
  'error.c',
  'float_text.c',
  'slots.c',
  'types.c',
)
