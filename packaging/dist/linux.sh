#!/usr/bin/env bash
# The shared library, the command and the wheel for glibc 2.17, from one build.
# shellcheck source=packaging/dist/common.sh
source "$(dirname "$0")/common.sh"
dependencies=$work/linux-dependencies late=$work/linux-late build=$work/linux
host=$tools/bin/x86_64-conda-linux-gnu

fetch_sources
fetch_tools
[[ -f $dependencies/done ]] ||
    "$root/packaging/dist/dependencies.sh" "$sources" "$dependencies" "$host-ar" "$host-gcc"

export PATH=$tools/bin:$PATH PKG_CONFIG_LIBDIR=$dependencies/lib/pkgconfig PKG_CONFIG_PATH=
[[ -f $late/done ]] || "$root/packaging/dist/late_libraries.sh" "$late" "$dependencies" "$host-gcc"
export CC="$launcher $host-gcc" CXX="$launcher $host-g++" CPPFLAGS=-isystem$dependencies/include
export CFLAGS=-Werror=implicit-function-declaration
export LDFLAGS='-static-libgcc -static-libstdc++ -Wl,--exclude-libs,libzstd.a -s'
new_folder "$work/wheel"
cd "$work/wheel"
quietly python -m pip wheel --no-index --no-deps --no-build-isolation -Cbuild-dir="$build" "$root"

# complete_command FOLDER COMMAND: gives a command the libraries that it loads late. FOLDER will be the
# parent of the command's own. They are not in lib/, since pip install --target would drop that.
complete_command() {
    install -D -t "$1/libexec/logctl" "$late"/lib/*
    # shellcheck disable=SC2016 # the loader expands it
    patchelf --set-rpath '$ORIGIN/../libexec/logctl' "$2"
}

# The package calls Python through ctypes alone, so it suits every version.
quietly wheel unpack logctl-*.whl
cd "logctl-$version"
complete_command logctl logctl/bin/logctl
complete_command "logctl-$version.data/data" "logctl-$version.data/scripts/logctl"
# conda's compiler leaves its own folder in each file that it links.
patchelf --remove-rpath logctl/*.so
copy_command_licences "logctl-$version.dist-info/licenses"
cp "$late"/licences/* "logctl-$version.dist-info/licenses"
cd ..
rm logctl-*.whl
quietly wheel pack "logctl-$version"
quietly wheel tags --remove --python-tag py3 --abi-tag none logctl-*.whl
rm -f "$products"/logctl-*.whl
# This refuses a wheel that needs a newer glibc.
quietly auditwheel repair --plat manylinux_2_17_x86_64 --only-plat -w "$products" logctl-*.whl

name=logctl-$version-linux-x86_64
new_folder "$work/$name"
cd "$work/$name"
install -D "$build/cli/logctl" bin/logctl
install -D "$build/liblogctl.so.$version" lib/liblogctl.so.1
install -D -m 644 "$root/include/logctl.h" include/logctl.h
complete_command . bin/logctl
patchelf --remove-rpath lib/liblogctl.so.1
ln -s liblogctl.so.1 lib/liblogctl.so
copy_command_licences licences
cp "$late"/licences/* licences
tar -c -z -f "$products/$name.tar.gz" --owner 0 --group 0 -C "$work" "$name"
