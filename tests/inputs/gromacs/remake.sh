#!/bin/bash
# Remakes the xvg files beside this script with GROMACS, from a short run of eight argon atoms.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$work"

printf '%s\n' '[ defaults ]' '1 2' '[ atomtypes ]' 'AR 39.948 0 A 0.34 0.996' '[ moleculetype ]' \
    'AR 1' '[ atoms ]' '1 AR 1 AR AR 1 0' '[ system ]' argon '[ molecules ]' 'AR 8' >topol.top
printf '%s\n' 'nsteps = 50' 'dt = 0.002' 'nstcalcenergy = 10' 'nstenergy = 10' 'nstxout = 10' \
    'gen-vel = yes' 'gen-seed = 1' >grompp.mdp
{
    printf 'argon\n8\n'
    for i in {0..7}; do
        printf '%5dAR      AR%5d   0.%d00   0.%d00   0.%d00\n' $((i + 1)) $((i + 1)) \
            $((1 + i % 2 * 4)) $((1 + i / 2 % 2 * 4)) $((1 + (i >> 2) * 4))
    done
    echo '3 3 3'
} >conf.gro

gmx grompp
gmx mdrun -nt 1
printf '%s\n' 'LJ-(SR)' Kinetic-En. Temperature Pres-XX | gmx energy -o energy.xvg
echo 0 | gmx gyrate -f traj.trr -o gyrate.xvg
echo 0 0 | gmx rms -f traj.trr -o rmsd.xvg
for name in energy gyrate rmsd; do
    # Leaves out the comments that name folders or quote somebody.
    grep -E '^[^#]|^# (This file|Created by|Command line|  gmx )' $name.xvg >"$here/$name.xvg"
done
