sources = files(
  'encode.c',
  'encode_key.c',
  'encode_table.c',
  'fit.c',
  'net_change.c',
  'row_lists.c',
  'slot_order.c',
  'staging.c',
  'tuner.c',
  'write_order.c',
)
