sources = files(
  'aligned.c',
  'bundle.c',
  'census.c',
  'csv.c',
  'export.c',
  'export_formats.c',
  'jsonl.c',
  'names.c',
  'npy.c',
  'sqlite.c',
  'triples.c',
)

# Headers only: see late_library.h.
libzip = dependency('libzip', required: get_option('npz'))
foreach library : [libzip, dependency('sqlite3')]
  cli_deps += library.partial_dependency(compile_args: true, includes: true)
endforeach
sources += files(libzip.found() ? 'npz.c' : 'no_npz.c')
