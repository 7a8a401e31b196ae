sources = files(
  'encode.c',
  'encode_tick.c',
  'rid_index.c',
  'sparse_writes.c',
  'staging.c',
  'tuner.c',
)
