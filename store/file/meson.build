sources = files(
  'claim.c',
  'held.c',
  'lmdb_check.c',
  'lmdb_open.c',
  'lmdb_read.c',
  'lmdb_write.c',
  'logfile.c',
  'piece.c',
  'retention.c',
  'scan.c',
  'stream.c',
  'truncations.c',
)
