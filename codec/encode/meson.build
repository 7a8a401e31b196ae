sources = files(
  'encode.c',
  'fit.c',
  'key_entry.c',
  'key_values.c',
  'net_change.c',
  'row_lists.c',
  'slot_order.c',
  'staging.c',
  'table_entry.c',
  'tuner.c',
  'write_order.c',
)
