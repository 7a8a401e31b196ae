sources = files(
  'codebook.c',
  'codebook_wire.c',
  'compaction.c',
  'order.c',
  'pool.c',
  'world.c',
  'world_hash.c',
)
