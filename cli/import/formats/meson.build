sources = files(
  'csv.c',
  'json_flatten.c',
  'json_metadata.c',
  'json_tables.c',
  'jsonl.c',
  'lammps.c',
  'lammps_log.c',
  'openfoam.c',
  'recognise.c',
  'words.c',
  'xvg.c',
  'xyz.c',
)
