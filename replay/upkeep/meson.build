sources = files(
  'checked_replay.c',
  'copy.c',
  'copy_stream.c',
  'cuts.c',
  'reopen.c',
  'repack.c',
  'salvage.c',
  'upkeep.c',
  'verify.c',
)
