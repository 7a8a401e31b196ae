/* Finds the variables that say where a cell lies. */
#include "netcdf_catalogue.h"

static const struct netcdf_variable *find(const struct netcdf_file *file, int group, int id) {
    for (size_t i = 0; i < file->count; i++) {
        if (file->variables[i].group == group && file->variables[i].id == id) {
            return &file->variables[i];
        }
    }
    return NULL;
}

const struct netcdf_variable *netcdf_coordinate_of(const struct catalogue *catalogue, int id) {
    const struct dimension *dimension = &catalogue->dimensions[id];
    const struct netcdf_variable *found =
        find(catalogue->file, dimension->group, dimension->coordinate);
    return found && found->grid_count == 1 && found->dimensions[0] == id ? found : NULL;
}

static void add_key(struct bytes *keys, const struct netcdf_variable *coordinate) {
    if (coordinate != NULL && strchr(coordinate->key, ',') == NULL) {
        bytes_append(keys, coordinate->key, strlen(coordinate->key));
    }
    bytes_append(keys, ",", 1);
}

/* Notes the metadata entry coordinates.TABLE for the variable's table. */
static void note_coordinates(const struct catalogue *catalogue,
                             const struct netcdf_variable *variable) {
    struct netcdf_file *file = catalogue->file;
    struct bytes keys = {0};
    const bool is_flat = variable->grid_count - variable->form.is_recorded > LOGCTL_MAX_RANK;
    bytes_append(&keys, ",", is_flat);
    for (int axis = 0; axis < variable->grid_count && !is_flat; axis++) {
        if (axis != variable->record_axis) {
            add_key(&keys, netcdf_coordinate_of(catalogue, variable->dimensions[axis]));
        }
    }
    char *names = netcdf_attribute(variable->group, variable->id, "coordinates");
    for (char *name = names ? strtok(names, " ") : NULL; name; name = strtok(NULL, " ")) {
        int id = -1;
        netcdf.nc_inq_varid(variable->group, name, &id);
        const struct netcdf_variable *other = find(file, variable->group, id);
        if (other && other != file->time && strcmp(other->table, variable->table) == 0 &&
            !(other->grid_count == 1 &&
              other == netcdf_coordinate_of(catalogue, other->dimensions[0]))) {
            add_key(&keys, other);
        }
    }
    free(names);
    add_key(&keys, file->time);
    keys.data[keys.size - 1] = '\0';
    if (keys.data[strspn(keys.data, ",")] != '\0') {
        netcdf_note(file, allocate_text("coordinates.%s", variable->table),
                    allocate_text("%s", keys.data));
    }
    free(keys.data);
}

/* Of a table's variables, the first that names further coordinates speaks for it. */
void netcdf_note_coordinates(const struct catalogue *catalogue) {
    const struct netcdf_file *file = catalogue->file;
    for (size_t i = 0; i < file->count; i++) {
        const struct netcdf_variable *speaker = NULL;
        bool is_first = true;
        for (size_t k = 0; k < file->count && is_first && speaker == NULL; k++) {
            const struct netcdf_variable *other = &file->variables[k];
            if (strcmp(other->table, file->variables[i].table) == 0) {
                is_first = k >= i;
                const int status =
                    netcdf.nc_inq_att(other->group, other->id, "coordinates", NULL, NULL);
                speaker = status == NC_NOERR ? other : NULL;
            }
        }
        if (is_first) {
            note_coordinates(catalogue, speaker ? speaker : &file->variables[i]);
        }
    }
}
