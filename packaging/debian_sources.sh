#!/usr/bin/env bash
# debian_sources.sh FOLDER NAME...: unpacks the upstream source of each Debian source package in
# FOLDER/NAME. They come from wherever this machine gets its packages.
set -euo pipefail
mkdir -p "$1"/apt/{parts,lists/partial}
cd "$1/apt"
shift

apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::SourceParts="$PWD/parts" -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD")
# shellcheck disable=SC2016 # apt-get expands these
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Created-By: Packages' "Origin: $(dpkg-vendor --query Vendor)" | sort -u >sources.list
"${apt[@]}" update
"${apt[@]}" source --download-only "$@"
rm -f ./*.asc
for name in "$@"; do
    mkdir -p "../$name"
    tar -x -f "$name"_*.orig.tar.* -C "../$name" --strip-components=1
done
rm -r ../apt
