sources = files(
  'dry_run.c',
  'gather.c',
  'ingest.c',
  'input.c',
  'last_line.c',
  'merge.c',
  'network.c',
  'precision.c',
  'request.c',
  'rows.c',
  'sorter.c',
  'survey.c',
)
