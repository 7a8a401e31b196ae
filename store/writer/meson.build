sources = files(
  'attributes.c',
  'columns.c',
  'committer.c',
  'flusher.c',
  'meaning.c',
  'recent.c',
  'revolver.c',
  'rollback.c',
  'sink.c',
  'structs.c',
  'writer.c',
  'writes.c',
)
