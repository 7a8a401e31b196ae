sources = files(
  'linux.c',
)
