sources = files(
  'decode.c',
  'decode_key.c',
  'decode_step.c',
  'decode_table.c',
)
