sources = files(
  'check_parts.c',
  'checked_replay.c',
  'copy.c',
  'copy_stream.c',
  'copy_codebook.c',
  'copy_log.c',
  'reopen.c',
  'repack.c',
  'resume.c',
  'salvage.c',
  'upkeep.c',
  'verify.c',
)
