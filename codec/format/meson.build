sources = files(
  'pack.c',
  'pack_list.c',
  'record.c',
  'unpack.c',
)
