sources = files(
  'attributes.c',
  'committer.c',
  'flusher.c',
  'meaning.c',
  'recent.c',
  'revolver.c',
  'rollback.c',
  'sink.c',
  'writer.c',
  'writes.c',
)
