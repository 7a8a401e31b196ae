sources = files(
  'thread.c',
)
