/* The codebook as bytes: four counted lists of numbers and NUL-terminated strings, and then the
 * attributes. In an addition each list starts with the number of its first entry. */
#include "codebook.h"
#include "wire.h"

static logctl_status put_text(struct buffer *out, const char *text) {
    return wire_put_bytes(out, text, strlen(text) + 1);
}

static const char *get_text(struct wire *in) {
    logctl_str text = wire_get_bytes(in);
    if (text.size == 0 || memchr(text.data, 0, text.size) != text.data + text.size - 1) {
        in->overrun = true;
        return "";
    }
    return text.data;
}

static logctl_status write_attributes(const struct entries *entries, bool are_tables,
                                      bool is_addition, struct buffer *out) {
    for (uint32_t number = is_addition ? entries->written : 0; number < entries->names.count;
         number++) {
        const struct buffer *attributes = &codebook_entry(entries, number)->attributes;
        if (attributes->size > 0) {
            TRY(wire_put(out, 2 * (uint64_t)number + are_tables));
            TRY(wire_put_bytes(out, attributes->data, attributes->size));
        }
    }
    return LOGCTL_OK;
}

static logctl_status read_attributes(logctl_codebook *codebook, struct wire *in) {
    while (in->left > 0 && !in->overrun) {
        uint64_t owner = wire_get(in);
        logctl_str bytes = wire_get_bytes(in);
        struct wire list = {(const uint8_t *)bytes.data, bytes.size, owner > UINT32_MAX};
        while (list.left > 0 && !list.overrun) {
            const char *name = get_text(&list);
            logctl_str value = wire_get_bytes(&list);
            TRY(list.overrun
                    ? LOGCTL_OK
                    : lc_codebook_attribute(
                          codebook, (struct owner){owner % 2, (uint32_t)(owner / 2)}, name, value));
        }
        in->overrun |= list.overrun;
    }
    return LOGCTL_OK;
}

static logctl_status begin_list(const struct entries *entries, bool is_addition, struct buffer *out,
                                uint32_t *first) {
    *first = is_addition ? entries->written : 0;
    TRY(is_addition ? wire_put(out, *first) : LOGCTL_OK);
    return wire_put(out, entries->names.count - *first);
}

static logctl_status write_entries(const logctl_codebook *codebook, bool is_addition,
                                   struct buffer *out) {
    uint32_t first;
    TRY(begin_list(&codebook->tables, is_addition, out, &first));
    for (logctl_table table = first; table < logctl_table_count(codebook); table++) {
        TRY(put_text(out, logctl_table_at(codebook, table)->name));
        TRY(wire_put(out, logctl_table_at(codebook, table)->flags));
    }
    TRY(begin_list(&codebook->keys, is_addition, out, &first));
    for (logctl_key key = first; key < logctl_key_count(codebook); key++) {
        const logctl_key_info *info = logctl_key_at(codebook, key);
        TRY(put_text(out, info->name));
        TRY(wire_put(out, info->type));
        TRY(put_text(out, info->system == NULL ? "" : info->system));
        TRY(wire_put(out, info->system_order));
    }
    TRY(begin_list(&codebook->meta, is_addition, out, &first));
    for (uint32_t i = first; i < codebook->meta.names.count; i++) {
        const char *name = codebook_entry(&codebook->meta, i)->name;
        TRY(put_text(out, name));
        TRY(put_text(out, logctl_meta(codebook, name)));
    }
    TRY(begin_list(&codebook->phases, is_addition, out, &first));
    for (uint32_t i = first; i < codebook->phases.names.count; i++) {
        TRY(put_text(out, logctl_phase_name(codebook, i)));
    }
    TRY(write_attributes(&codebook->tables, true, is_addition, out));
    return write_attributes(&codebook->keys, false, is_addition, out);
}

logctl_status lc_codebook_write(const logctl_codebook *codebook, struct buffer *out) {
    return write_entries(codebook, false, out);
}

logctl_status lc_codebook_write_addition(const logctl_codebook *codebook, struct buffer *out) {
    return write_entries(codebook, true, out);
}

void lc_codebook_mark_written(logctl_codebook *codebook) {
    codebook->tables.written = codebook->tables.names.count;
    codebook->keys.written = codebook->keys.names.count;
    codebook->meta.written = codebook->meta.names.count;
    codebook->phases.written = codebook->phases.names.count;
}

/* Gives the number of a list's first entry, and its count. */
static uint64_t open_list(const struct entries *entries, bool is_addition, struct wire *in,
                          uint64_t *count) {
    uint64_t first = is_addition ? wire_get(in) : 0;
    in->overrun |= first > entries->names.count; /* an earlier addition is missing */
    *count = in->overrun ? 0 : wire_get(in);
    return first;
}

static logctl_status read_phases(logctl_codebook *codebook, bool is_addition, struct wire *in) {
    uint64_t count;
    uint32_t number;
    for (uint64_t i = open_list(&codebook->phases, is_addition, in, &count); count-- > 0; i++) {
        const char *name = get_text(in);
        TRY(lc_codebook_phase(codebook, name, &number));
        if (number != i) {
            return FAIL(LOGCTL_E_DAMAGED, "phase %s has moved", name);
        }
    }
    return LOGCTL_OK;
}

static logctl_status read_entries(logctl_codebook *codebook, bool is_addition, struct wire *in) {
    uint64_t count;
    uint32_t number;
    for (uint64_t i = open_list(&codebook->tables, is_addition, in, &count); count-- > 0; i++) {
        const char *name = get_text(in);
        TRY(lc_codebook_table(codebook, name, (uint32_t)wire_get(in), &number));
        if (number != i) {
            return FAIL(LOGCTL_E_DAMAGED, "table %s has moved", name);
        }
    }
    for (uint64_t i = open_list(&codebook->keys, is_addition, in, &count); count-- > 0; i++) {
        const char *name = get_text(in);
        TRY(lc_codebook_key(codebook, name, (logctl_type)(wire_get(in) & 0xff), &number));
        if (number != i) {
            return FAIL(LOGCTL_E_DAMAGED, "key %s has moved", name);
        }
        const char *system = get_text(in);
        uint32_t order = (uint32_t)wire_get(in);
        if (system[0] != '\0') {
            TRY(lc_codebook_system(codebook, number, system, order));
        }
    }
    for (open_list(&codebook->meta, is_addition, in, &count); count > 0; count--) {
        const char *name = get_text(in);
        TRY(lc_codebook_meta(codebook, name, get_text(in)));
    }
    TRY(in->left > 0 ? read_phases(codebook, is_addition, in) : LOGCTL_OK); /* format 1 ends here */
    TRY(read_attributes(codebook, in));
    return in->overrun ? FAIL(LOGCTL_E_DAMAGED, "it ends early") : LOGCTL_OK;
}

static logctl_status read_bytes(logctl_codebook *codebook, bool is_addition, const void *data,
                                size_t size) {
    struct wire in = {.at = data, .left = size};
    logctl_status status = read_entries(codebook, is_addition, &in);
    if (status < 0 && status != LOGCTL_E_MEMORY) {
        return FAIL_AT(LOGCTL_E_DAMAGED, "the codebook is damaged");
    }
    return status;
}

logctl_status lc_codebook_read(logctl_codebook *codebook, const void *data, size_t size) {
    return read_bytes(codebook, false, data, size);
}

logctl_status lc_codebook_read_addition(logctl_codebook *codebook, const void *data, size_t size) {
    return read_bytes(codebook, true, data, size);
}
