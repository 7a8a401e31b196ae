"""macOS's SQLite makes every connection defensive. A preloaded library does so here."""
import os
import sqlite3
import subprocess

MOCK = """
#include <sqlite3.h>
static int defend(sqlite3 *db) { return sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, 0); }
__attribute__((constructor)) static void start(void) { sqlite3_auto_extension((void *)defend); }
"""


def test_an_export_of_many_tables_works(logctl, tmp_path):
    mock = tmp_path / "defensive.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", mock, "-lsqlite3"],
                   input=MOCK, text=True, check=True)
    triples = "".join(f"0,1,t{i}.x,{i}\n" for i in range(70))
    logctl("append", "run.log", "--format", "triples", input="tick,rid,key,val\n" + triples)
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    logctl("materialize", "run.log", "--format", "sqlite", "--output", "run.db",
           env={**os.environ, "LD_PRELOAD": str(mock), "ASAN_OPTIONS": options})
    database = sqlite3.connect(tmp_path / "run.db")
    for i in range(70):
        assert database.execute(f"SELECT x FROM t{i}").fetchall() == [(i,)]
    database.close()
