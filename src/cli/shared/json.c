#include "cli/shared/json.h"

#include "cli/shared/command.h"
#include "cli/shared/printable.h"

#include <string.h>

json_t *json_measured(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text)
{
    if (!text || !text[0])
        return json_null();
    json_t *value = json_string(text);
    char *copy = value ? NULL : strdup(text);
    if (copy) {
        make_printable(copy);
        value = json_string(copy);
        free(copy);
    }
    return value ? value : json_null();
}

json_t *json_flags(uint32_t flags)
{
    json_t *names = json_array();
    for (unsigned bit = 0; flag_name(bit); bit++)
        if (flags & 1U << bit)
            json_array_append_new(names, json_string(flag_name(bit)));
    return names;
}

static json_t *json_cell(const struct column *column, const void *cell)
{
    switch (column->type) {
    case COLUMN_I8:
        return json_boolean(*(const int8_t *)cell);
    case COLUMN_U32:
        return json_flags(*(const uint32_t *)cell);
    case COLUMN_I64:
        return json_integer(*(const int64_t *)cell);
    case COLUMN_F32:
        return json_measured(*(const float *)cell);
    case COLUMN_F64:
        return json_measured(*(const double *)cell);
    case COLUMN_TEXT:
        return json_text(cell);
    default:
        return json_integer(*(const int32_t *)cell);
    }
}

json_t *json_row(const struct table *table, const void *row)
{
    json_t *object = json_object();
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++)
        json_object_set_new(object, column->name, json_cell(column, (const char *)row + column->offset));
    return object;
}

void json_set_energies(json_t *object, const double *energy_j)
{
    static const char *const keys[COMPONENT_COUNT] = {"energy_j", "cpu_energy_j", "memory_energy_j", "gpu_energy_j"};
    for (int component = 0; component < COMPONENT_COUNT; component++)
        json_object_set_new(object, keys[component], json_measured(energy_j[component]));
}

void json_set_work(json_t *object, const struct work *work, double energy_j, double time_s)
{
    const double amount = work_in(work, work->unit);
    json_object_update_new(object, json_pack("{sosososo}", "work", json_measured(amount), "work_unit",
                                             json_text(isnan(amount) ? NULL : work->unit), "energy_per_work_j",
                                             json_measured(energy_j / amount), "time_per_work_s",
                                             json_measured(time_s / amount)));
}

json_t *json_conditions(const struct conditions *conditions)
{
    json_t *object = json_object();
    for (int i = 0; i < CONDITION_COUNT; i++)
        json_object_set_new(object, condition_kinds[i].key, json_measured(conditions->of[i]));
    return object;
}

json_t *json_counts(const struct counts *counts, double time_s, double energy_j)
{
    json_t *list = json_array();
    for (size_t i = 0; i < counts->count; i++) {
        const double total = counts->list[i].total;
        json_array_append_new(list,
                              json_pack("{sososososo}", "name", json_text(counts->list[i].name), "covers",
                                        json_text(counts->list[i].covers), "count", json_measured(total), "per_second",
                                        json_measured(total / time_s), "per_joule", json_measured(total / energy_j)));
    }
    return list;
}

int json_write(json_t *value, FILE *out)
{
    if (!value)
        return failure("out of memory");
    json_dumpf(value, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    (void)fputc('\n', out);
    json_decref(value);
    return EXIT_SUCCESS;
}
