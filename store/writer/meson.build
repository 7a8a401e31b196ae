sources = files(
  'attributes.c',
  'committer.c',
  'flusher.c',
  'meaning.c',
  'revolver.c',
  'sink.c',
  'writer.c',
  'writes.c',
)
