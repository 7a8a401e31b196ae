sources = files('feed.c', 'header.c', 'name_index.c', 'preamble.c', 'schema.c', 'spelling.c', 'triple.c', 'value.c', 'vector.c')
