sources = files(
  'bounds.c',
  'decode.c',
  'decode_key.c',
  'decode_predictor.c',
  'decode_step.c',
  'decode_table.c',
  'format_1.c',
  'format_2.c',
  'notes.c',
  'trail.c',
)
