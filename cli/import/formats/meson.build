sources = files(
  'csv.c',
  'csv_header.c',
  'json_flatten.c',
  'json_metadata.c',
  'json_tables.c',
  'jsonl.c',
  'lammps.c',
  'lammps_extras.c',
  'lammps_log.c',
  'netcdf_run.c',
  'openfoam.c',
  'recognise.c',
  'words.c',
  'xvg.c',
  'xyz.c',
)

# Headers only: see late_library.h.
libnetcdf = dependency('netcdf', method: 'pkg-config', required: get_option('netcdf'))
cli_deps += libnetcdf.partial_dependency(compile_args: true, includes: true)
if libnetcdf.found()
  sources += files(
    'netcdf_attributes.c',
    'netcdf_calls.c',
    'netcdf_coordinates.c',
    'netcdf_file.c',
    'netcdf_length.c',
  )
else
  sources += files('no_netcdf.c')
endif
