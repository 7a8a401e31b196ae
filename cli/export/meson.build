sources = files(
  'aligned.c',
  'bundle.c',
  'census.c',
  'csv.c',
  'export.c',
  'export_formats.c',
  'jsonl.c',
  'late_library.c',
  'names.c',
  'npy.c',
  'npz.c',
  'sqlite.c',
  'triples.c',
)

# Headers only: see late_library.h.
cli_deps += [
  dependency('libzip', required: false).partial_dependency(compile_args: true, includes: true),
  dependency('sqlite3').partial_dependency(compile_args: true, includes: true),
  cc.find_library('dl', required: false),
]
