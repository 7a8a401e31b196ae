/* The start of a key's entry: its predictor. */
#include "decimal.h"
#include "decode.h"

static logctl_status unsuitable(void) {
    return FAIL(LOGCTL_E_DAMAGED, "a key's encoding does not suit its type");
}

static logctl_status read_weight(struct list_reader *control, double *weight) {
    uint32_t halves[2];
    TRY(lc_list_take(control, 2, halves));
    memcpy(weight, halves, sizeof *weight);
    return LOGCTL_OK;
}

static logctl_status read_weights(struct list_reader *control, struct predictor *predictor) {
    uint32_t source;
    TRY(list_next(control, &source));
    predictor->linked = source > 0;
    predictor->source = source - 1;
    for (unsigned level = 0; level < predictor->order; level++) {
        TRY(read_weight(control, &predictor->weights.past[level]));
    }
    return predictor->linked ? read_weight(control, &predictor->weights.source) : LOGCTL_OK;
}

static logctl_status fit_source(struct world *world, const struct column *column) {
    logctl_key key = column->predictor.source;
    struct column *source = key < world->key_count ? world_column(world, key) : NULL;
    if (source == NULL || source->ignored || source->table != column->table ||
        source->type != column->type) {
        return FAIL(LOGCTL_E_DAMAGED, "a key is predicted from one that does not suit it");
    }
    return column_fit(source, column->slot_count);
}

logctl_status lc_decode_predictor(struct reading *reading, struct world *world) {
    struct column *column = world_column(world, section_owner(reading->section));
    uint32_t mode = reading->mode;
    struct predictor predictor = column->predictor;
    predictor.order = 1 + (mode >> MODE_ORDER_SHIFT & 7);
    predictor.scale = mode >> MODE_SCALE_SHIFT & 31;
    predictor.linear = (mode & MODE_LINEAR) != 0;
    predictor.linked &= predictor.linear;
    unsigned update = mode >> MODE_UPDATE_SHIFT & 3;
    if (mode >= KEY_MODES || (update != UPDATE_NONE && column->width == 0) ||
        ((mode & MODE_TILED) && !column_has_numbers(column)) ||
        ((mode & MODE_FILL) && (column->present_count > 0 || update != UPDATE_NONE)) ||
        predictor.scale > (column_is_float(column) && !predictor.linear ? MAX_SCALE : 0) ||
        (predictor.linear ? !column_is_float(column) : (mode & MODE_WEIGHTS) != 0) ||
        (column->type != LOGCTL_STR && (mode & (MODE_STRINGS | MODE_SWEEP)) != 0) ||
        ((mode & MODE_SWEEP) && column->changes.any)) {
        return unsuitable();
    }
    TRY((mode & MODE_WEIGHTS) ? read_weights(&reading->reader.lists[LIST_CONTROL], &predictor)
                              : LOGCTL_OK);
    TRY(column_fit(column, world_table(world, column->table)->slot_count));
    TRY(lc_column_predict(column, &predictor));
    TRY(predictor.linked ? fit_source(world, column) : LOGCTL_OK);
    return lc_world_note_key(world, section_owner(reading->section));
}
