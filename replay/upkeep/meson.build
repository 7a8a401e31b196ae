sources = files(
  'checked_replay.c',
  'copy.c',
  'copy_stream.c',
  'reopen.c',
  'salvage.c',
  'upkeep.c',
  'verify.c',
)
