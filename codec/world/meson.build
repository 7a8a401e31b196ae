sources = files(
  'attributes.c',
  'codebook.c',
  'codebook_wire.c',
  'column.c',
  'compaction.c',
  'order.c',
  'pool.c',
  'rid_index.c',
  'table.c',
  'world.c',
  'world_copy.c',
  'world_hash.c',
)
