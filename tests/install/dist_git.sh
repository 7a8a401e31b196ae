#!/usr/bin/env bash
# Gives CMake and pip a git repository of the files as they are now. To be quick, neither optimises.
# shellcheck source=tests/install/dist_common.sh
source "$(dirname "$0")/dist_common.sh"
repository=$work/repository

new_folder "$repository"
cd "$root"
git -c safe.directory="$root" ls-files -z --cached --others --exclude-standard |
    tar -c --null --ignore-failed-read -T - | tar -x -C "$repository"
cd "$repository"
quietly git init -b main
quietly git add --all
quietly git -c user.name=check -c user.email= -c commit.gpgsign=false commit -m Release

new_folder "$work/game-git"
cd "$work/game-git"
write_game "FetchContent_Declare(logctl GIT_REPOSITORY \"file://$repository\" GIT_TAG main)
FetchContent_MakeAvailable(logctl)"
quietly cmake -B build -G Ninja
quietly cmake --build build
try_game ''
echo "dist: FetchContent builds a git clone, which gives the same hashes"

fetch_tools
PATH=$tools/bin:$PATH quietly "$tools/bin/pip" install --no-index --no-deps --no-build-isolation \
    -Csetup-args=-Doptimization=0 --target site "git+file://$repository"
quietly site/bin/logctl verify pond.log
PYTHONPATH=site quietly "$tools/bin/python" "$root/tests/install/wheel_job.py"
echo "dist: pip installs git+file://, and the package compares two runs"
