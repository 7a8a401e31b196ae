#include "codebook.h"

#include <stdlib.h>

/* The index is brought up to date by entry_add, so that this look-up neither writes nor fails. */
uint32_t lc_codebook_find(const struct entries *entries, const char *name) {
    uint32_t number = NOT_FOUND;
    if (entries->names.count > 0) {
        (void)lc_pool_find((struct pool *)&entries->names, (logctl_str){name, strlen(name)}, false,
                           &number);
    }
    return number;
}

static logctl_status check_name(const char *what, const char *name) {
    if (name == NULL || name[0] == '\0') {
        return FAIL(LOGCTL_E_INVALID, "a %s needs a name", what);
    }
    if (strlen(name) > LOGCTL_MAX_NAME_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "the %s name \"%.40s...\" is longer than %d bytes", what, name,
                    LOGCTL_MAX_NAME_BYTES);
    }
    return LOGCTL_OK;
}

static logctl_status entry_add(struct entries *entries, const char *what, const char *name,
                               struct codebook_entry **added) {
    struct pool *names = &entries->names;
    if (names->count >= LOGCTL_MAX_KEYS) {
        return FAIL(LOGCTL_E_LIMIT, "no room for %s \"%s\": a log holds at most %d", what, name,
                    LOGCTL_MAX_KEYS);
    }
    size_t size = strlen(name);
    /* Reserving first leaves nothing that can fail once the name is in the pool. */
    TRY(buffer_reserve(&names->index, 64 * ((size_t)names->count + 8)));
    TRY(buffer_reserve(&entries->pointers, entries->pointers.size + sizeof(void *)));
    struct codebook_entry *entry = calloc(1, sizeof *entry + size + 1);
    if (entry == NULL) {
        return FAIL_MEMORY();
    }
    memcpy(entry->name, name, size + 1);
    logctl_status status = lc_pool_add(names, (logctl_str){name, size});
    if (status < 0) {
        free(entry);
        return status;
    }
    ((struct codebook_entry **)entries->pointers.data)[names->count - 1] = entry;
    entries->pointers.size += sizeof(void *);
    *added = entry;
    return lc_pool_index(names);
}

logctl_status lc_codebook_table(logctl_codebook *codebook, const char *name, uint32_t flags,
                                logctl_table *table) {
    static const char *const kinds[] = {"a table with numeric rids", "a table with string rids",
                                        "an event table"};
    TRY(check_name("table", name));
    if (strchr(name, '.') != NULL) {
        return FAIL(LOGCTL_E_INVALID, "the table name \"%s\" has a dot; choose one without", name);
    }
    if (flags > LOGCTL_EVENTS) {
        return FAIL(LOGCTL_E_INVALID,
                    "table %s: the flags must be 0, LOGCTL_STRING_RIDS or LOGCTL_EVENTS", name);
    }
    *table = lc_codebook_find(&codebook->tables, name);
    struct codebook_entry *entry = codebook_entry(&codebook->tables, *table);
    if (entry == NULL) {
        *table = codebook->tables.names.count;
        TRY(entry_add(&codebook->tables, "table", name, &entry));
        entry->info.table = (logctl_table_info){.name = entry->name, .flags = flags};
        codebook->revision++;
    }
    if (entry->info.table.flags != flags) {
        return FAIL(LOGCTL_E_INVALID, "%s is already %s, so it cannot be %s; use another name",
                    name, kinds[entry->info.table.flags], kinds[flags]);
    }
    return LOGCTL_OK;
}

static logctl_status add_key(logctl_codebook *codebook, const char *name, logctl_type type) {
    const char *dot = strchr(name, '.');
    if (dot == NULL || dot == name || dot[1] == '\0' || strcmp(dot, ".*") == 0) {
        return FAIL(LOGCTL_E_INVALID, "the key \"%s\" must have the form table.column", name);
    }
    char table_name[LOGCTL_MAX_NAME_BYTES + 1] = {0};
    memcpy(table_name, name, (size_t)(dot - name));
    logctl_table table = lc_codebook_find(&codebook->tables, table_name);
    if (table == NOT_FOUND) {
        TRY(lc_codebook_table(codebook, table_name, 0, &table));
    }
    struct codebook_entry *owner = codebook_entry(&codebook->tables, table);
    logctl_key key = codebook->keys.names.count;
    TRY(buffer_reserve(&owner->owned, owner->owned.size + sizeof key));
    owner->info.table.keys = owner->owned.data;
    struct codebook_entry *entry;
    TRY(entry_add(&codebook->keys, "key", name, &entry));
    entry->info.key = (logctl_key_info){.name = entry->name,
                                        .column = entry->name + (dot - name) + 1,
                                        .table = table,
                                        .type = type};
    owner->info.table.key_count++;
    codebook->revision++;
    return buffer_append(&owner->owned, &key, sizeof key);
}

logctl_status lc_codebook_key(logctl_codebook *codebook, const char *name, logctl_type type,
                              logctl_key *key) {
    TRY(check_name("key", name));
    if (logctl_type_name(type) == NULL) {
        return FAIL(LOGCTL_E_INVALID, "key %s: %d is no logctl_type", name, (int)type);
    }
    *key = lc_codebook_find(&codebook->keys, name);
    if (*key == NOT_FOUND) {
        *key = codebook->keys.names.count;
        return add_key(codebook, name, type);
    }
    logctl_type old = codebook_entry(&codebook->keys, *key)->info.key.type;
    if (old != type) {
        return FAIL(LOGCTL_E_INVALID, "%s is already %s, so it cannot be %s; use another name",
                    name, logctl_type_name(old), logctl_type_name(type));
    }
    return LOGCTL_OK;
}

static logctl_status set_text(logctl_codebook *codebook, struct entries *entries, uint32_t number,
                              const char *value) {
    struct buffer *text = &codebook_entry(entries, number)->owned;
    if (text->size > 0 && strcmp(text->data, value) == 0) {
        return LOGCTL_OK;
    }
    struct buffer copy = {0};
    TRY(buffer_append(&copy, value, strlen(value) + 1));
    buffer_swap(text, &copy);
    lc_buffer_free(&copy);
    codebook_note_change(codebook, entries, number);
    return LOGCTL_OK;
}

logctl_status lc_codebook_system(logctl_codebook *codebook, logctl_key key, const char *system,
                                 uint32_t order) {
    struct codebook_entry *entry = codebook_entry(&codebook->keys, key);
    if (entry == NULL) {
        return FAIL(LOGCTL_E_INVALID, "key number %u is not declared", key);
    }
    TRY(check_name("system", system));
    TRY(set_text(codebook, &codebook->keys, key, system));
    if (entry->info.key.system_order != order) {
        codebook_note_change(codebook, &codebook->keys, key);
    }
    entry->info.key.system = entry->owned.data;
    entry->info.key.system_order = order;
    return LOGCTL_OK;
}

logctl_status lc_codebook_meta(logctl_codebook *codebook, const char *name, const char *value) {
    TRY(check_name("metadata entry", name));
    if (value == NULL) {
        return FAIL(LOGCTL_E_INVALID, "metadata %s needs a value", name);
    }
    if (strlen(value) > LOGCTL_MAX_STRING_BYTES) {
        return FAIL(LOGCTL_E_LIMIT, "metadata %s is longer than %d bytes", name,
                    LOGCTL_MAX_STRING_BYTES);
    }
    struct codebook_entry *entry =
        codebook_entry(&codebook->meta, lc_codebook_find(&codebook->meta, name));
    if (entry == NULL) {
        TRY(entry_add(&codebook->meta, "metadata entry", name, &entry));
    }
    return set_text(codebook, &codebook->meta, lc_codebook_find(&codebook->meta, name), value);
}

uint32_t lc_codebook_find_phase(const logctl_codebook *codebook, const char *name) {
    return name == NULL ? NOT_FOUND : lc_codebook_find(&codebook->phases, name);
}

logctl_status lc_codebook_phase(logctl_codebook *codebook, const char *name, uint32_t *phase) {
    TRY(check_name("phase", name));
    *phase = lc_codebook_find(&codebook->phases, name);
    if (*phase == NOT_FOUND) {
        struct codebook_entry *entry;
        *phase = codebook->phases.names.count;
        TRY(entry_add(&codebook->phases, "phase", name, &entry));
        codebook->revision++;
    }
    return LOGCTL_OK;
}

logctl_status lc_codebook_declare(logctl_codebook *codebook, const struct declaration *declaration,
                                  uint32_t *number) {
    switch (declaration->kind) {
    case DECLARE_TABLE:
        return lc_codebook_table(codebook, declaration->name, declaration->setting, number);
    case DECLARE_KEY:
        return lc_codebook_key(codebook, declaration->name, declaration->setting, number);
    case DECLARE_SYSTEM:
        return lc_codebook_system(codebook, declaration->owner.number, declaration->name,
                                  declaration->setting);
    case DECLARE_ATTRIBUTE:
        return lc_codebook_attribute(codebook, declaration->owner, declaration->name,
                                     declaration->value);
    case DECLARE_PHASE:
        return lc_codebook_phase(codebook, declaration->name, number);
    default:
        return lc_codebook_meta(codebook, declaration->name, declaration->value.data);
    }
}

static void entries_free(struct entries *entries) {
    for (uint32_t i = 0; i < entries->names.count; i++) {
        lc_buffer_free(&codebook_entry(entries, i)->owned);
        lc_buffer_free(&codebook_entry(entries, i)->attributes);
        lc_buffer_free(&codebook_entry(entries, i)->shape);
        lc_buffer_free(&codebook_entry(entries, i)->labels);
        lc_buffer_free(&codebook_entry(entries, i)->refers_to);
        free(codebook_entry(entries, i));
    }
    lc_pool_free(&entries->names);
    lc_buffer_free(&entries->pointers);
}

void lc_codebook_free(logctl_codebook *codebook) {
    entries_free(&codebook->tables);
    entries_free(&codebook->keys);
    entries_free(&codebook->meta);
    entries_free(&codebook->phases);
}

uint32_t logctl_table_count(const logctl_codebook *codebook) {
    return codebook->tables.names.count;
}

uint32_t logctl_key_count(const logctl_codebook *codebook) {
    return codebook->keys.names.count;
}

const logctl_table_info *logctl_table_at(const logctl_codebook *codebook, logctl_table table) {
    const struct codebook_entry *entry = codebook_entry(&codebook->tables, table);
    return entry == NULL ? NULL : &entry->info.table;
}

const logctl_key_info *logctl_key_at(const logctl_codebook *codebook, logctl_key key) {
    const struct codebook_entry *entry = codebook_entry(&codebook->keys, key);
    return entry == NULL ? NULL : &entry->info.key;
}

logctl_status logctl_find_table(const logctl_codebook *codebook, const char *name,
                                logctl_table *table) {
    *table = lc_codebook_find(&codebook->tables, name);
    return *table == NOT_FOUND ? FAIL(LOGCTL_E_MISSING, "there is no table \"%s\"", name)
                               : LOGCTL_OK;
}

logctl_status logctl_find_key(const logctl_codebook *codebook, const char *name, logctl_key *key) {
    *key = lc_codebook_find(&codebook->keys, name);
    return *key == NOT_FOUND ? FAIL(LOGCTL_E_MISSING, "there is no key \"%s\"", name) : LOGCTL_OK;
}

const char *logctl_meta_name(const logctl_codebook *codebook, uint32_t index) {
    uint64_t number = index;
    for (uint64_t tried = UINT64_MAX; tried != number;) {
        tried = number;
        number = index;
        for (size_t kind = 0; kind < MARK_KINDS; kind++) {
            number += lc_codebook_find(&codebook->meta, lc_mark_entries[kind]) <= tried;
        }
    }
    const struct codebook_entry *entry =
        codebook_entry(&codebook->meta, (uint32_t)min_size(number, NOT_FOUND));
    return entry == NULL ? NULL : entry->name;
}

const char *logctl_phase_name(const logctl_codebook *codebook, uint32_t index) {
    const struct codebook_entry *entry = codebook_entry(&codebook->phases, index);
    return entry == NULL ? NULL : entry->name;
}

const char *logctl_meta(const logctl_codebook *codebook, const char *name) {
    const struct codebook_entry *entry =
        codebook_entry(&codebook->meta, lc_codebook_find(&codebook->meta, name));
    if (entry == NULL) {
        return NULL;
    }
    return entry->owned.size > 0 ? entry->owned.data : "";
}
