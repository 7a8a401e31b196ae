/* Opens a file, and lists its dimensions and variables. */
#include "netcdf_catalogue.h"

#include <errno.h>

enum {
    READ_BYTES = 256 << 10,
    MOST_CACHE_BYTES = 256 << 20,
    CACHE_SLOTS = 4133,
    NO_DIMENSION = -1
};

/* ---- Dimensions ----------------------------------------------------------------------------- */

static unsigned rate(const struct dimension *dimension, const char *name, bool is_unlimited) {
    char *axis = NULL;
    char *units = NULL;
    if (dimension->coordinate >= 0) {
        axis = netcdf_attribute(dimension->group, dimension->coordinate, "axis");
        units = netcdf_attribute(dimension->group, dimension->coordinate, "units");
    }
    const bool is_time = option_is(name, "time") || option_is(name, "Time") ||
                         option_is(axis, "T") || (units != NULL && strstr(units, " since "));
    free(axis);
    free(units);
    return 2U * is_unlimited + is_time;
}

static bool add_dimension(struct catalogue *catalogue, int group, const char *prefix, int id,
                          bool is_unlimited) {
    char name[NC_MAX_NAME + 1];
    RESERVE(catalogue->dimensions, catalogue->capacity, (size_t)id + 1);
    struct dimension *dimension = &catalogue->dimensions[id];
    if (!netcdf_check(catalogue->file, netcdf.nc_inq_dim(group, id, name, &dimension->size))) {
        return false;
    }
    if (strncmp(name, "phony_dim_", strlen("phony_dim_")) == 0) {
        return cli_refuse(
            "%s: this is HDF5 but not NetCDF, so append does not read it; " USE_PYTHON,
            catalogue->file->path);
    }
    dimension->name = allocate_text("%s%s", prefix, name);
    dimension->group = group;
    if (netcdf.nc_inq_varid(group, name, &dimension->coordinate) != NC_NOERR) {
        dimension->coordinate = -1;
    }
    const char *wanted = catalogue->options->tick_column;
    dimension->likeness =
        wanted ? option_is(wanted, dimension->name) : rate(dimension, name, is_unlimited);
    const int record = catalogue->record;
    if (dimension->likeness > (record < 0 ? 0 : catalogue->dimensions[record].likeness)) {
        catalogue->record = id;
    }
    return true;
}

static bool add_dimensions(struct catalogue *catalogue, int group, const char *prefix) {
    const struct netcdf_file *file = catalogue->file;
    int count = 0;
    int unlimited_count = 0;
    bool ok = netcdf_check(file, netcdf.nc_inq_dimids(group, &count, NULL, 0));
    int *ids = allocate(2 * (size_t)count + 1, sizeof *ids);
    ok = ok && netcdf_check(file, netcdf.nc_inq_dimids(group, NULL, ids, 0)) &&
         netcdf_check(file, netcdf.nc_inq_unlimdims(group, &unlimited_count, ids + count));
    for (int i = 0; ok && i < count; i++) {
        bool is_unlimited = false;
        for (int k = 0; k < unlimited_count; k++) {
            is_unlimited |= ids[count + k] == ids[i];
        }
        ok = add_dimension(catalogue, group, prefix, ids[i], is_unlimited);
    }
    free(ids);
    return ok;
}

/* ---- Variables ------------------------------------------------------------------------------ */

static bool read_type(const struct netcdf_file *file, struct netcdf_variable *variable,
                      nc_type type, const char *name) {
    struct netcdf_form *form = &variable->form;
    size_t size = 0;
    int kind = 0;
    nc_type base = type;
    if (type > NC_STRING &&
        !netcdf_check(file, netcdf.nc_inq_user_type(variable->group, type, NULL, &size, &base, NULL,
                                                    &kind))) {
        return false;
    }
    if (kind == NC_COMPOUND || kind == NC_VLEN) {
        return cli_refuse("%s: %s holds structs or lists, which are not read; choose other "
                          "variables with --columns",
                          file->path, name);
    }
    const logctl_type number = kind == NC_OPAQUE ? 0 : netcdf_number_type(base);
    form->type = form->stored = number ? number : LOGCTL_STR;
    form->is_binary = kind == NC_OPAQUE;
    form->cell_bytes = number ? logctl_type_size(number) : type == NC_CHAR ? 1 : size;
    const int last = variable->dimension_count - 1;
    if (type == NC_CHAR && last >= 0 && last != variable->record_axis) {
        form->cell_bytes = variable->sizes[last];
        variable->grid_count--;
    }
    return true;
}

/* A table is named after its dimensions. A grid of too many is flattened. */
static bool name_variable(const struct catalogue *catalogue, struct netcdf_variable *variable,
                          const char *name) {
    struct netcdf_form *form = &variable->form;
    struct bytes table = {0};
    uint32_t rank = 0;
    double cells = 1;
    for (int axis = 0; axis < variable->grid_count; axis++) {
        if (axis != variable->record_axis) {
            const char *dimension = catalogue->dimensions[variable->dimensions[axis]].name;
            bytes_append(&table, "_", rank > 0);
            bytes_append(&table, dimension, strlen(dimension));
            form->shape[rank++ % LOGCTL_MAX_RANK] = variable->sizes[axis];
            cells *= (double)variable->sizes[axis];
        }
    }
    bytes_append(&table, "globals", rank == 0 ? strlen("globals") : 0);
    bytes_append(&table, "", 1);
    for (char *dot; (dot = strchr(table.data, '.')) != NULL;) {
        *dot = '_';
    }
    variable->table = table.data;
    variable->key = allocate_text("%s.%s", table.data, name);
    if (cells > LOGCTL_MAX_ROWS) {
        return cli_refuse("%s: %s has more than %d cells a tick; name a dimension of it with "
                          "--tick-column, or choose other variables with --columns",
                          catalogue->file->path, name, LOGCTL_MAX_ROWS);
    }
    form->cells = (uint64_t)cells;
    form->rank = rank > LOGCTL_MAX_RANK ? 1 : rank;
    form->shape[0] = rank > LOGCTL_MAX_RANK ? form->cells : form->shape[0];
    return true;
}

/* A chunk may span records. It is inflated once if the cache holds all the chunks of a record. */
static void size_cache(const struct netcdf_variable *variable) {
    size_t chunk[NETCDF_MOST_DIMENSIONS];
    int storage = NC_CONTIGUOUS;
    netcdf.nc_inq_var_chunking(variable->group, variable->id, &storage, chunk);
    if (storage != NC_CHUNKED || variable->form.type == LOGCTL_STR) {
        return;
    }
    double bytes = (double)variable->form.cell_bytes;
    for (int axis = 0; axis < variable->dimension_count; axis++) {
        const size_t wanted = axis == variable->record_axis ? 1 : variable->sizes[axis];
        const size_t chunks = (wanted + chunk[axis] - 1) / chunk[axis];
        bytes *= (double)(chunks * chunk[axis]);
    }
    netcdf.nc_set_var_chunk_cache(variable->group, variable->id,
                                  bytes < MOST_CACHE_BYTES ? (size_t)bytes : MOST_CACHE_BYTES,
                                  CACHE_SLOTS, 1);
}

static bool is_listed(const struct cli_list *names, const char *name) {
    for (size_t i = 0; i < names->count; i++) {
        if (option_is(names->items[i], name)) {
            return true;
        }
    }
    return false;
}

static bool add_variable(struct catalogue *catalogue, struct netcdf_variable found, nc_type type,
                         const char *name) {
    struct netcdf_file *file = catalogue->file;
    double cells = 1;
    for (int axis = found.dimension_count; axis-- > 0;) {
        const int id = found.dimensions[axis];
        found.sizes[axis] = catalogue->dimensions[id].size;
        found.record_axis = id == catalogue->record ? axis : found.record_axis;
        cells *= (double)found.sizes[axis];
    }
    const struct cli_list *chosen = &catalogue->options->columns;
    if (chosen->count > 0 && !is_listed(chosen, name)) {
        return true;
    }
    netcdf_note_attributes(file, found.group, found.id, name);
    if (cells == 0) {
        return true;
    }
    found.grid_count = found.dimension_count;
    found.form.is_recorded = found.record_axis >= 0;
    RESERVE(file->variables, file->capacity, file->count + 1);
    struct netcdf_variable *variable = &file->variables[file->count++];
    *variable = found;
    if (!read_type(file, variable, type, name) || !name_variable(catalogue, variable, name)) {
        return false;
    }
    size_cache(variable);
    return variable->form.type == LOGCTL_STR || netcdf_read_packing(file, variable);
}

static bool add_variables(struct catalogue *catalogue, int group, const char *prefix) {
    struct netcdf_file *file = catalogue->file;
    int count = 0;
    bool ok = netcdf_check(file, netcdf.nc_inq_nvars(group, &count));
    netcdf_note_attributes(file, group, NC_GLOBAL, prefix);
    for (int id = 0; ok && id < count; id++) {
        struct netcdf_variable found = {.group = group, .id = id, .record_axis = -1};
        char own[NC_MAX_NAME + 1] = "";
        nc_type type = NC_NAT;
        ok = netcdf_check(file, netcdf.nc_inq_varndims(group, id, &found.dimension_count)) &&
             netcdf_check(file, found.dimension_count > NETCDF_MOST_DIMENSIONS ? NC_EMAXDIMS : 0) &&
             netcdf_check(file,
                          netcdf.nc_inq_var(group, id, own, &type, NULL, found.dimensions, NULL));
        for (int axis = 0; ok && axis < found.dimension_count; axis++) {
            const size_t dimension = (size_t)found.dimensions[axis];
            ok = (dimension < catalogue->capacity && catalogue->dimensions[dimension].name) ||
                 netcdf_check(file, NC_EBADDIM);
        }
        char *name = allocate_text("%s%s", prefix, own);
        ok = ok && add_variable(catalogue, found, type, name);
        free(name);
    }
    return ok;
}

static bool walk(struct catalogue *catalogue, int group, const char *prefix,
                 bool (*visit)(struct catalogue *, int, const char *)) {
    const struct netcdf_file *file = catalogue->file;
    int count = 0;
    bool ok = visit(catalogue, group, prefix) &&
              netcdf_check(file, netcdf.nc_inq_grps(group, &count, NULL));
    int *groups = allocate((size_t)count, sizeof *groups);
    ok = ok && netcdf_check(file, netcdf.nc_inq_grps(group, NULL, groups));
    for (int i = 0; ok && i < count; i++) {
        char name[NC_MAX_NAME + 1] = "";
        ok = netcdf_check(file, netcdf.nc_inq_grpname(groups[i], name));
        char *path = allocate_text("%s%s/", prefix, name);
        ok = ok && walk(catalogue, groups[i], path, visit);
        free(path);
    }
    free(groups);
    return ok;
}

/* ---- The file ------------------------------------------------------------------------------- */

static bool check_choices(const struct catalogue *catalogue) {
    const struct netcdf_file *file = catalogue->file;
    const struct import_options *options = catalogue->options;
    for (size_t i = 0; i < options->columns.count; i++) {
        size_t k = 0;
        while (k < file->count &&
               !option_is(options->columns.items[i], strchr(file->variables[k].key, '.') + 1)) {
            k++;
        }
        if (k == file->count) {
            return cli_refuse("%s has no variable %s for --columns; ncdump -h lists them",
                              file->path, options->columns.items[i]);
        }
    }
    return options->tick_column == NULL || catalogue->record >= 0 ||
           cli_refuse("%s has no dimension %s for --tick-column; ncdump -h lists them", file->path,
                      options->tick_column);
}

bool netcdf_open(struct netcdf_file *file, const char *path, const struct import_options *options) {
    *file = (struct netcdf_file){.path = path};
    /* libnetcdf would fetch a name that looks like a URL, which a real path never does. */
    char *real = system_real_path(path);
    file->is_open =
        (real != NULL || cli_refuse("%s: %s", path, strerror(errno))) && netcdf_load(path) &&
        netcdf_check(file, netcdf.nc__open(real, NC_NOWRITE, &(size_t){READ_BYTES}, &file->id));
    free(real);
    struct catalogue catalogue = {file, options, .record = NO_DIMENSION};
    const bool ok = file->is_open && walk(&catalogue, file->id, "", add_dimensions) &&
                    walk(&catalogue, file->id, "", add_variables) && check_choices(&catalogue) &&
                    netcdf_check_length(path);
    if (ok && catalogue.record >= 0) {
        file->records = catalogue.dimensions[catalogue.record].size;
        const struct netcdf_variable *time = file->time =
            netcdf_coordinate_of(&catalogue, catalogue.record);
        file->time_units = time ? netcdf_attribute(time->group, time->id, "units") : NULL;
    }
    if (ok) {
        netcdf_note_coordinates(&catalogue);
    }
    for (size_t i = 0; i < catalogue.capacity; i++) {
        free(catalogue.dimensions[i].name);
    }
    free(catalogue.dimensions);
    return ok;
}

void netcdf_close(struct netcdf_file *file) {
    if (file->is_open) {
        netcdf.nc_close(file->id);
    }
    for (size_t i = 0; i < file->count; i++) {
        free(file->variables[i].key);
        free(file->variables[i].table);
    }
    free(file->variables);
    free(file->time_units);
    free(file->metadata.data);
    *file = (struct netcdf_file){0};
}
