#include "common/store/h5.h"

#include "common/base/text.h"

#include <stdlib.h>

enum { NAME_SIZE = 128, LONGEST_TEXT = 1 << 16 };

void h5_ignore_environment(void)
{
    unsetenv("HDF5_VOL_CONNECTOR");
    unsetenv("HDF5_DRIVER");
    unsetenv("HDF5_USE_FILE_LOCKING");
}

unsigned h5_loaded_version(void)
{
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    return major * 10000 + minor * 100 + release;
}

static hid_t text_type(size_t size)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static hid_t kind_type(void)
{
    hid_t type = H5Tenum_create(H5T_NATIVE_INT32);
    for (int32_t kind = 0; kind < KIND_COUNT; kind++)
        H5Tenum_insert(type, kind_names[kind], &kind);
    return type;
}

hid_t h5_column_type(const struct column *column)
{
    switch (column->type) {
    case COLUMN_I8:
        return H5Tcopy(H5T_NATIVE_INT8);
    case COLUMN_I32:
        return H5Tcopy(H5T_NATIVE_INT32);
    case COLUMN_U32:
        return H5Tcopy(H5T_NATIVE_UINT32);
    case COLUMN_I64:
        return H5Tcopy(H5T_NATIVE_INT64);
    case COLUMN_F32:
        return H5Tcopy(H5T_NATIVE_FLOAT);
    case COLUMN_F64:
        return H5Tcopy(H5T_NATIVE_DOUBLE);
    case COLUMN_KIND:
        return kind_type();
    default:
        return text_type(column->size);
    }
}

hid_t h5_attribute_type(const struct column *column)
{
    return column->type == COLUMN_TEXT ? text_type(H5T_VARIABLE) : h5_column_type(column);
}

hid_t h5_row_type(const struct table *table)
{
    hid_t row = H5Tcreate(H5T_COMPOUND, table->row_size);
    for (size_t i = 0; i < table->column_count; i++) {
        hid_t type = h5_column_type(&table->columns[i]);
        H5Tinsert(row, table->columns[i].name, table->columns[i].offset, type);
        h5_close(type);
    }
    return row;
}

hid_t h5_file_access(void)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_sec2(access);
    H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_V110);
    /* HDF5's lock would stop users from reading a running job's file, and the job from writing a file that is being
     * read. */
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    if (h5_loaded_version() >= 11201 || (h5_loaded_version() >= 11007 && h5_loaded_version() < 11100))
        H5Pset_file_locking(access, false, true);
#endif
    /* With no chunk cache, writing a few rows transfers only those rows, and not their whole chunk. */
    H5Pset_cache(access, 0, 1, 0, 0);
    return access;
}

/* Chooses the type in memory for a stored column. Returns false if the column is neither a number nor fixed text. */
static bool describe_column(hid_t type, struct column *column)
{
    const size_t size = H5Tget_size(type);
    switch (H5Tget_class(type)) {
    case H5T_INTEGER:
        *column = (struct column){.type = COLUMN_I64, .size = sizeof(int64_t)};
        return true;
    case H5T_FLOAT:
        *column = size == sizeof(float) ? (struct column){.type = COLUMN_F32, .size = size}
                                        : (struct column){.type = COLUMN_F64, .size = sizeof(double)};
        return true;
    case H5T_ENUM:
        *column = (struct column){.type = COLUMN_KIND, .size = sizeof(int32_t)};
        return true;
    default:
        *column = (struct column){.type = COLUMN_TEXT, .size = size + 1};
        return H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0 && size < LONGEST_TEXT;
    }
}

struct table *h5_describe(hid_t dataset, const char *name)
{
    const hid_t row = H5Dget_type(dataset);
    const size_t members = H5Tget_class(row) == H5T_COMPOUND ? (size_t)H5Tget_nmembers(row) : 0;
    struct table *table = calloc(1, sizeof *table + members * (sizeof(struct column) + NAME_SIZE));
    struct column *columns = table ? (struct column *)(table + 1) : NULL;
    for (unsigned i = 0; table && i < members; i++) {
        struct column *column = &columns[table->column_count];
        char *stored_name = H5Tget_member_name(row, i), *own_name = (char *)(columns + members) + (size_t)i * NAME_SIZE;
        const hid_t type = H5Tget_member_type(row, i);
        if (describe_column(type, column) && text_copy(own_name, NAME_SIZE, stored_name)) {
            column->name = own_name;
            column->offset = table->row_size;
            *table = (struct table){.name = name,
                                    .row_size = table->row_size + (column->size + 7) / 8 * 8,
                                    .columns = columns,
                                    .column_count = table->column_count + 1};
        }
        h5_close(type);
        H5free_memory(stored_name);
    }
    h5_close(row);
    if (table && table->column_count > 0)
        return table;
    free(table);
    return NULL;
}

uint64_t h5_length(hid_t dataset)
{
    hsize_t length = 0;
    hid_t space = H5Dget_space(dataset);
    if (H5Sget_simple_extent_ndims(space) == 1)
        H5Sget_simple_extent_dims(space, &length, NULL);
    h5_close(space);
    return length;
}

static bool transfer(hid_t dataset, hid_t type, hsize_t first, hsize_t count, const void *from, void *to)
{
    if (count == 0)
        return dataset >= 0;
    hid_t in_file = H5Dget_space(dataset), in_memory = H5Screate_simple(1, &count, NULL);
    bool done = H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
                (from ? H5Dwrite(dataset, type, in_memory, in_file, H5P_DEFAULT, from)
                      : H5Dread(dataset, type, in_memory, in_file, H5P_DEFAULT, to)) >= 0;
    h5_close(in_memory);
    h5_close(in_file);
    return done;
}

uint64_t h5_chunk_rows(hid_t dataset)
{
    hsize_t rows = 0;
    const hid_t creation = H5Dget_create_plist(dataset);
    H5Pget_chunk(creation, 1, &rows);
    h5_close(creation);
    return rows;
}

bool h5_write_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, const void *rows)
{
#if H5_VERSION_GE(1, 10, 3)
    /* H5Dwrite would clear each new chunk and copy the rows into it, so whole chunks go to the file as they are. */
    const hid_t stored = H5Dget_type(dataset);
    const uint64_t chunk = H5Tequal(stored, type) > 0 ? h5_chunk_rows(dataset) : 0, row_size = H5Tget_size(type);
    h5_close(stored);
    if (chunk > 0 && count >= 2 * chunk) {
        hsize_t next = (first + chunk - 1) / chunk * chunk;
        bool done = transfer(dataset, type, first, next - first, rows, NULL);
        for (; done && next + chunk <= first + count; next += chunk)
            done = H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &next, chunk * row_size,
                                  (const char *)rows + (next - first) * row_size) >= 0;
        return done && transfer(dataset, type, next, first + count - next,
                                (const char *)rows + (next - first) * row_size, NULL);
    }
#endif
    return transfer(dataset, type, first, count, rows, NULL);
}

bool h5_read_rows(hid_t dataset, hid_t type, uint64_t first, uint64_t count, void *rows)
{
    return transfer(dataset, type, first, count, NULL, rows);
}

void h5_close(hid_t id)
{
    if (id >= 0)
        H5Idec_ref(id);
}
