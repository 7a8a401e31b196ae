#!/bin/sh
# trace_embed.sh FILE: prints the script for gdb as a C string.
set -eu
echo '#include "trace.h"'
echo 'const char trace_gdb_script[] = ""'
od -An -v -to1 "$1" | sed 's/ *$//; s/  */\\/g; s/.*/"&"/'
echo ';'
