sources = files(
  'attributes.c',
  'committer.c',
  'flusher.c',
  'revolver.c',
  'sink.c',
  'writer.c',
  'writes.c',
)
