input_sources = []
input_deps = []
