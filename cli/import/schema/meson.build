sources = files('feed.c', 'header.c', 'joined_rid.c', 'name_index.c', 'preamble.c', 'schema.c', 'spelling.c', 'times.c', 'triple.c', 'value.c', 'vector.c')
