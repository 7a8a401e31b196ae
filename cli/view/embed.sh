#!/bin/sh
# embed.sh FOLDER OUTPUT DEPFILE: writes the page's files as C arrays, and what they depend on.
set -eu
export LC_ALL=C
folder=$1 output=$2 depfile=$3

escaped() { printf '%s' "$1" | sed 's/[ #]/\\&/g'; }

printf '%s: %s' "$(escaped "$output")" "$(escaped "$folder")" >"$depfile"
{
    echo '#include "page.h"'
    echo 'const struct page_file page_files[] = {'
    for file in "$folder"/*.html "$folder"/*.css "$folder"/*.js; do
        case $file in *.config.js | *\**) continue ;; esac
        printf ' %s' "$(escaped "$file")" >>"$depfile"
        echo "{\"${file##*/}\", \"\""
        od -An -v -to1 "$file" | sed 's/ *$//; s/  */\\/g; s/.*/"&"/'
        echo '},'
    done
    echo '{0}};'
} >"$output"
echo >>"$depfile"
