#!/usr/bin/env bash
# late_libraries.sh FOLDER DEPENDENCIES COMPILER: puts in FOLDER/lib the libraries that the command
# loads late, each needing only glibc, and their licences in FOLDER/licences. NetCDF is left out,
# since it brings HDF5 and dozens more.
# shellcheck source=packaging/dist/common.sh
source "$(dirname "$0")/common.sh"
dependencies=$2
export CC=$3 CFLAGS=-O1 LDFLAGS='-static-libgcc -s'
new_folder "$1"
cd "$1"
mkdir lib licences
"$root/packaging/debian_sources.sh" . libzip libmicrohttpd

CONDA_OVERRIDE_GLIBC=2.17 micromamba create -y -q -p "$PWD/sqlite" -c conda-forge --no-deps \
    'libsqlite<3.50'
cp sqlite/lib/libsqlite3.so.0 lib
echo "SQLite is in the public domain." >licences/sqlite.txt

quietly cmake -S libzip -B libzip/build -G Ninja -DZLIB_LIBRARY="$dependencies/lib/libz.a" \
    -DZLIB_INCLUDE_DIR="$dependencies/include" -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF \
    -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,BZIP2,LZMA,ZSTD}=OFF
quietly cmake --build libzip/build
cp libzip/build/lib/libzip.so.? lib
cp libzip/LICENSE licences/libzip.txt

# The LGPL asks that its source and a notice go with it, and that a user can replace it.
options=(--disable-{static,https,doc,examples,curl,postprocessor,bauth,dauth,httpupgrade})
tar -c -J -f licences/libmicrohttpd-source.tar.xz --owner 0 --group 0 libmicrohttpd
cat - libmicrohttpd/COPYING >licences/libmicrohttpd.txt <<END
logctl view uses GNU libmicrohttpd, under the GNU Lesser General Public License below.
Its whole source is libmicrohttpd-source.tar.xz, beside this file. It was built unchanged, by

    ./configure ${options[*]} && make

The command loads it from libexec/logctl/libmicrohttpd.so.12, which you may replace with your own.

END
cd libmicrohttpd
quietly ./configure "${options[@]}"
quietly make -C src/microhttpd libmicrohttpd.la
cp src/microhttpd/.libs/libmicrohttpd.so.12 ../lib
cd ..

patchelf --remove-rpath lib/*
# Only SQLite's shell uses zlib.
patchelf --remove-needed libz.so.1 lib/libsqlite3.so.0
touch "done"
