#include "swarm.h"
#include "model.h"

enum { CHUNK_ROWS = 500, SHUFFLE_TICKS = 15 };

static float *place(const swarm *s, uint64_t tick, logctl_key key, uint64_t rid) {
    return &s->values[(tick * SWARM_KEYS + key) * s->rows + rid];
}

float swarm_value(const swarm *s, uint64_t tick, logctl_key key, uint64_t rid) {
    return *place(s, tick, key, rid);
}

bool swarm_has(uint64_t tick, uint64_t rid) {
    return (model_mix(rid) % 400 + tick) % 400 >= 8;
}

swarm swarm_new(size_t rows, size_t ticks, uint64_t linked_from) {
    swarm s = {rows, ticks, model_allocate(rows * ticks * SWARM_KEYS, sizeof(float))};
    uint64_t random = 1;
    for (uint64_t tick = 0; tick < ticks; tick++) {
        for (logctl_key key = SWARM_KEYS; key-- > 0;) {
            for (uint64_t rid = 0; rid < rows; rid++) {
                *place(&s, tick, key, rid) =
                    key % 2 == 0 && tick > linked_from
                        ? *place(&s, tick - 1, key, rid) + *place(&s, tick, key + 1, rid) * 0.125F
                        : (float)(model_random(&random) >> 40) * 0x1p-22F - 2;
            }
        }
    }
    return s;
}

static logctl_status write_chunk(const swarm *s, logctl_writer *writer, uint64_t tick, size_t at) {
    uint64_t stride = model_mix(tick / SHUFFLE_TICKS + 1) | 1;
    uint64_t rids[CHUNK_ROWS];
    size_t count = 0;
    logctl_status status = LOGCTL_OK;
    for (size_t i = at; status == LOGCTL_OK && i < at + CHUNK_ROWS && i < s->rows; i++) {
        rids[count] = i * stride % s->rows;
        if (swarm_has(tick, rids[count])) {
            count++;
        } else {
            status = logctl_delete(writer, 0, rids[count]);
        }
    }
    for (logctl_key key = 0; status == LOGCTL_OK && key < SWARM_KEYS; key++) {
        float values[CHUNK_ROWS];
        for (size_t i = 0; i < count; i++) {
            values[i] = *place(s, tick, key, rids[i]);
        }
        status =
            logctl_set_column(writer, key, key == 0 ? rids : LOGCTL_SAME_ROWS, values, NULL, count);
    }
    return status;
}

logctl_status swarm_write(const swarm *s, logctl_writer *writer, uint64_t from, uint64_t end) {
    static const char *const names[] = {"body.x", "body.vx", "body.y", "body.vy"};
    logctl_status status = LOGCTL_OK;
    for (logctl_key key = 0; status == LOGCTL_OK && key < SWARM_KEYS; key++) {
        status = logctl_declare_key(writer, names[key], LOGCTL_F32, NULL);
    }
    for (uint64_t tick = from; status == LOGCTL_OK && tick < end; tick++) {
        for (size_t at = 0; status == LOGCTL_OK && at < s->rows; at += CHUNK_ROWS) {
            status = write_chunk(s, writer, tick, at);
        }
        status = status < 0 ? status : logctl_end_tick(writer, tick);
    }
    return status;
}

bool swarm_matches(const swarm *s, logctl_cursor *cursor, logctl_key key) {
    const logctl_rows *rows = NULL;
    const logctl_column *column = NULL;
    if (logctl_cursor_rows(cursor, 0, &rows) < 0 ||
        logctl_cursor_column(cursor, key, &column) < 0) {
        return false;
    }
    uint64_t tick = logctl_cursor_tick(cursor);
    size_t row = 0;
    for (uint64_t rid = 0; rid < s->rows; rid++) {
        if (swarm_has(tick, rid) &&
            (row == rows->count || rows->rids[row] != rid ||
             ((const float *)column->values)[row++] != *place(s, tick, key, rid))) {
            return false;
        }
    }
    return row == rows->count;
}
