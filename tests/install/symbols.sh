#!/usr/bin/env bash
# symbols.sh LIBRARY HEADER LIST: the library exports the list, which is what the header declares.
set -euo pipefail
export LC_ALL=C
library=$1 header=$2 list=$3

# holds_to_list NAME: compares the names on standard input with the list.
holds_to_list() {
    sort | diff -U0 --label "$list" --label "$1" "$list" - && return
    echo "Add a new function to the list, in order. A released one goes only with a step in CHANGELOG.md."
    return 1
}

# An old glibc's start-up files add _init and _fini.
nm --dynamic --defined-only "$library" | awk '$3 !~ /^_(init|fini)$/ { print $3 }' |
    holds_to_list "$library"
grep -zoP 'LOGCTL_API [\w\s*]+?\Klogctl_\w+(?=\()' "$header" | tr '\0' '\n' |
    holds_to_list "$header"
