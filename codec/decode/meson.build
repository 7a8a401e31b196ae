sources = files(
  'decode.c',
  'decode_tick.c',
)
