sources = files(
  'grades.c',
  'pack.c',
  'pack_list.c',
  'record.c',
  'unpack.c',
)
