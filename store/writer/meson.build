sources = files(
  'flusher.c',
  'revolver.c',
  'sink.c',
  'writer.c',
  'writes.c',
)
