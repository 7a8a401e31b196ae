sources = files('csv.c', 'json_flatten.c', 'json_metadata.c', 'json_tables.c', 'jsonl.c', 'lammps.c', 'openfoam.c', 'recognise.c')
