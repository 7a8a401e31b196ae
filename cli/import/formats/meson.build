sources = files('csv.c', 'jsonl.c', 'lammps.c', 'recognise.c')
