sources = files(
  'pack.c',
  'record.c',
  'unpack.c',
)
