#!/usr/bin/env bash
# Runs the library, the command and the wheel in a root that has only glibc 2.17, Python and NumPy.
# shellcheck source=tests/install/dist_common.sh
source "$(dirname "$0")/dist_common.sh"
jail=$work/root

# shellcheck disable=SC2016 # the inner shell expands these
inside=(unshare --map-root-user --mount sh -c 'mount --rbind /dev "$0/dev" &&
    mount --rbind /proc "$0/proc" && PATH=$PATH:/usr/sbin exec chroot "$0" "$@"' "$jail")

# serves COMMAND...: its viewer starts.
serves() {
    local line
    read -r line < <(exec "${inside[@]}" "$@" view a.log 2>&1)
    kill $! || true
    [[ $line == *http://* ]] || fail "$* view said: $line"
}

# finds_difference COMMAND...: it imports two runs, says where they part, exports one and serves it.
finds_difference() {
    local status=0 verdict format
    rm -f "$jail"/[ab].log
    printf 'tick,rid,x\n0,1,5\n1,1,6\n' | quietly "${inside[@]}" "$@" append a.log
    printf 'tick,rid,x\n0,1,5\n1,1,7\n' | quietly "${inside[@]}" "$@" append b.log
    verdict=$("${inside[@]}" "$@" bisect a.log b.log) || status=$?
    [[ $status == 1 && $verdict == *'tick 1'* ]] || fail "$* bisect gave $status: $verdict"
    for format in sqlite npz; do
        rm -f "$jail/tmp/a.$format"
        quietly "${inside[@]}" "$@" materialize a.log --format "$format" --output "/tmp/a.$format"
        [[ -s $jail/tmp/a.$format ]] || fail "$* wrote no $format"
    done
    serves "$@"
}

if [[ ! -x $jail/python/bin/python ]]; then
    CONDA_OVERRIDE_GLIBC=2.17 micromamba create -y -q -p "$jail/python" -c conda-forge --no-pyc \
        python=3.10 numpy
    # Python's own modules need its zlib, which is in no folder that the command searches.
    rm -f "$jail"/python/lib/lib{zstd,sqlite3}.so*
fi
rm -rf "${jail:?}"/{lib64,logctl,site,tmp,*.log}
mkdir -p "$jail"/{dev,lib64,logctl,proc,tmp}
cp -L "$tools"/x86_64-conda-linux-gnu/sysroot/lib64/{ld-linux-x86-64.so.2,lib{c,m}.so.6,libdl.so.2} \
    "$tools"/x86_64-conda-linux-gnu/sysroot/lib64/{libpthread.so.0,lib{rt,util}.so.1} "$jail/lib64"
cd "$jail"

tar -x -f "$products/logctl-$version-linux-x86_64.tar.gz" --strip-components 1 -C logctl
quietly "$root/tests/install/symbols.sh" logctl/lib/liblogctl.so.1 logctl/include/logctl.h \
    "$root/tests/install/symbols.txt"
compile=("$tools/bin/x86_64-conda-linux-gnu-gcc" -ffp-contract=off -Ilogctl/include -Llogctl/lib)
example | "${compile[@]}" -x c - -o pond -llogctl -Wl,-rpath,/logctl/lib
"${compile[@]}" "$root/tests/support/write_scene.c" -o write-scene -llogctl -lm -Wl,-rpath,/logctl/lib
quietly "${inside[@]}" /pond
holds_pond pond.log
records "${inside[@]}" /write-scene
finds_difference /logctl/bin/logctl
echo "dist: the library and the command run on glibc 2.17 alone"

quietly "$tools/bin/pip" install --no-index --no-deps --no-compile --target site \
    "$products/logctl-$version"-py3-none-manylinux*.whl
export PYTHONPATH=/site
finds_difference /site/bin/logctl
finds_difference /python/bin/python -m logctl
rm ./[ab].log
quietly "${inside[@]}" /python/bin/python - <"$root/tests/install/wheel_job.py"
echo "dist: so does the wheel, with Python 3.10"
