# Quick seeded versions run as tests; the scripts beside this file run the full ones.
