#include "common/store/result_reader.h"

#include "common/base/text.h"
#include "common/settings/program_name.h"
#include "common/settings/tags.h"
#include "common/store/h5.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OTHER_FORMAT "it is not an HDF5 file"
#define LARGEST_LOADED_TABLE (UINT64_C(4) << 30)

enum { BLOCK_BYTES = 640 * 1024 };

struct result_reader {
    hid_t file;
    struct run_attributes attributes;
    int32_t exit_status;
    struct rows in_memory[2]; /* the tables, if there is no file */
};

static const char *refused_paths = "";
static char latest_path[PATH_MAX];
static const struct result_reader *volatile latest_reader;

const char *result_reader_path_in_use(void)
{
    return latest_reader ? latest_path : NULL;
}

void result_reader_refuse(const char *paths)
{
    refused_paths = paths;
}

static bool is_refused(const char *path)
{
    char line[PATH_MAX + 2];
    text_format(line, sizeof line, "\n%s\n", path);
    return strstr(refused_paths, line) != NULL;
}

static void read_attribute(hid_t file, const struct column *column, void *attributes)
{
    char *field = (char *)attributes + column->offset, *text = NULL;
    hid_t attribute = H5Aopen(file, column->name, H5P_DEFAULT), type = h5_attribute_type(column);
    hid_t space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, type, column->type == COLUMN_TEXT ? (void *)&text : field);
    if (text) {
        text_copy(field, column->size, text);
        H5free_memory(text);
    }
    h5_close(space);
    h5_close(type);
    h5_close(attribute);
}

/* Returns what is wrong with the file, as far as can be told without HDF5, or NULL. */
static const char *inspect(const char *path)
{
    static const char signature[8] = "\211HDF\r\n\032\n";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return strerror(errno);
    struct stat status;
    char start[sizeof signature] = "";
    const char *problem = NULL;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        problem = S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
    else if (read(fd, start, sizeof start) <= 0)
        problem = "it is empty";
    else if (memcmp(start, signature, sizeof signature) != 0)
        problem = OTHER_FORMAT;
    close(fd);
    return problem;
}

/* An old file does not name its program, and has its tags as they were typed. */
static void complete_old_attributes(struct run_attributes *attributes)
{
    static struct command_line line;
    if (attributes->program[0])
        return;
    command_line_split(&line, attributes->command_line);
    text_copy(attributes->program, sizeof attributes->program, program_name(line.words));
    tags_parse(attributes->tags, attributes->tags);
}

static bool open_result(struct result_reader *reader, const char *path, char *problem, size_t size)
{
    hid_t access = h5_file_access();
    reader->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    /* A running job may have grown the file after HDF5 read its size, and before HDF5 read its header. */
    if (reader->file < 0)
        reader->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    h5_close(access);
    if (reader->file < 0) {
        text_copy(problem, size, "it is truncated or damaged, and HDF5 cannot open it");
        return false;
    }
    table_blank_row(&attributes_table, &reader->attributes);
    for (size_t i = 0; i < attributes_table.column_count; i++)
        read_attribute(reader->file, &attributes_table.columns[i], &reader->attributes);
    reader->exit_status = UNKNOWN_EXIT_STATUS;
    read_attribute(reader->file, &exit_status_attribute, &reader->exit_status);
    complete_old_attributes(&reader->attributes);
    int version = reader->attributes.format_version;
    if (version > FORMAT_VERSION)
        text_format(problem, size, "it has format version %d, and this pm_mpi reads up to %d. Use a newer pm_mpi",
                    version, FORMAT_VERSION);
    else if (version < 1 || H5Lexists(reader->file, records_table.name, H5P_DEFAULT) <= 0)
        text_copy(problem, size, "it is an HDF5 file, but not one that pm_mpi wrote");
    else
        return true;
    return false;
}

struct result_reader *result_reader_open(const char *path, char *problem, size_t size)
{
    h5_ignore_environment();
    const char *flaw = is_refused(path) ? "it is damaged, so that reading it crashes" : inspect(path);
    struct result_reader *reader = flaw ? NULL : calloc(1, sizeof *reader);
    if (!reader) {
        text_copy(problem, size, flaw ? flaw : "out of memory");
        return NULL;
    }
    text_copy(latest_path, sizeof latest_path, path);
    latest_reader = reader;
    bool opened;
    H5E_BEGIN_TRY
    {
        opened = open_result(reader, path, problem, size);
    }
    H5E_END_TRY
    if (opened)
        return reader;
    result_reader_close(reader);
    return NULL;
}

bool result_reader_is_hdf5(const char *path)
{
    return inspect(path) == NULL;
}

bool result_reader_is_other_format(const char *path)
{
    const char *flaw = inspect(path);
    return flaw && strcmp(flaw, OTHER_FORMAT) == 0;
}

struct result_reader *result_reader_of_rows(const struct run_attributes *attributes, struct rows records,
                                            struct rows nodes)
{
    struct result_reader *reader = malloc(sizeof *reader);
    if (reader)
        *reader = (struct result_reader){.file = H5I_INVALID_HID,
                                         .attributes = *attributes,
                                         .exit_status = UNKNOWN_EXIT_STATUS,
                                         .in_memory = {records, nodes}};
    return reader;
}

void result_reader_close(struct result_reader *reader)
{
    if (!reader)
        return;
    h5_close(reader->file);
    for (size_t i = 0; i < COUNT_OF(reader->in_memory); i++)
        free((void *)reader->in_memory[i].data);
    if (reader == latest_reader)
        latest_reader = NULL;
    free(reader);
}

static const struct rows *find_in_memory(const struct result_reader *reader, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(reader->in_memory); i++)
        if (reader->in_memory[i].table && strcmp(reader->in_memory[i].table->name, name) == 0)
            return &reader->in_memory[i];
    return NULL;
}

/* Returns a negative id if there is no such table. H5Lexists is much cheaper than an open that fails. */
static hid_t open_table(const struct result_reader *reader, const char *name)
{
    hid_t dataset;
    H5E_BEGIN_TRY
    {
        dataset = reader->file >= 0 && H5Lexists(reader->file, name, H5P_DEFAULT) > 0
                      ? H5Dopen2(reader->file, name, H5P_DEFAULT)
                      : H5I_INVALID_HID;
    }
    H5E_END_TRY
    return dataset;
}

int result_reader_exit_status(const struct result_reader *reader)
{
    return reader->exit_status;
}

const struct run_attributes *result_reader_attributes(const struct result_reader *reader)
{
    return &reader->attributes;
}

uint64_t result_reader_count(struct result_reader *reader, const struct table *table)
{
    const struct rows *in_memory = find_in_memory(reader, table->name);
    const hid_t dataset = open_table(reader, table->name);
    uint64_t count = 0;
    if (in_memory)
        count = in_memory->count;
    else if (dataset >= 0)
        count = h5_length(dataset);
    h5_close(dataset);
    return count;
}

static void terminate_texts(const struct table *table, char *rows, uint64_t count)
{
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++)
        for (uint64_t i = 0; column->type == COLUMN_TEXT && i < count; i++)
            rows[i * table->row_size + column->offset + column->size - 1] = '\0';
}

/* Spreads packed rows out in place, moving adjacent columns together. This is many times faster than HDF5's
 * conversion. */
static void unpack(const struct table *table, char *rows, size_t packed_size, uint64_t count)
{
    struct span {
        size_t packed, offset, size;
    } spans[64], *end = spans;
    for (size_t i = 0, packed = 0; i < table->column_count; packed += table->columns[i++].size) {
        if (end == spans || end[-1].offset + end[-1].size != table->columns[i].offset)
            *end++ = (struct span){.packed = packed, .offset = table->columns[i].offset};
        end[-1].size += table->columns[i].size;
    }
    for (uint64_t row = count; row-- > 0;)
        for (const struct span *span = end; span-- > spans;)
            memmove(rows + row * table->row_size + span->offset, rows + row * packed_size + span->packed, span->size);
}

static bool can_unpack(const struct table *table)
{
    for (size_t i = 1; i < table->column_count; i++)
        if (table->columns[i].offset < table->columns[i - 1].offset)
            return false;
    return table->column_count <= 64;
}

static bool read_rows(hid_t dataset, const struct table *table, uint64_t first, uint64_t count, char *rows)
{
    const hid_t type = h5_row_type(table), packed = H5Tcopy(type), stored = H5Dget_type(dataset);
    H5Tpack(packed);
    const bool is_as_stored = can_unpack(table) && H5Tequal(packed, stored) > 0;
    for (uint64_t i = 0; !is_as_stored && i < count; i++)
        table_blank_row(table, rows + i * table->row_size);
    const bool done = h5_read_rows(dataset, is_as_stored ? stored : type, first, count, rows);
    if (done && is_as_stored && H5Tget_size(packed) < table->row_size)
        unpack(table, rows, H5Tget_size(packed), count);
    h5_close(stored);
    h5_close(packed);
    h5_close(type);
    return done;
}

static bool read_from(struct result_reader *reader, hid_t dataset, const struct table *table, uint64_t first,
                      uint64_t count, void *rows)
{
    const struct rows *in_memory = find_in_memory(reader, table->name);
    bool done = in_memory && first + count <= in_memory->count;
    if (done)
        memcpy(rows, (const char *)in_memory->data + first * table->row_size, count * table->row_size);
    H5E_BEGIN_TRY
    {
        done = done || (dataset >= 0 && read_rows(dataset, table, first, count, rows));
    }
    H5E_END_TRY
    if (done)
        terminate_texts(table, rows, count);
    return done;
}

bool result_reader_read(struct result_reader *reader, const struct table *table, uint64_t first, uint64_t count,
                        void *rows)
{
    const hid_t dataset = open_table(reader, table->name);
    const bool done = read_from(reader, dataset, table, first, count, rows);
    h5_close(dataset);
    return done;
}

bool result_reader_scan(struct result_reader *reader, const struct table *table,
                        bool (*take)(const void *rows, size_t count, void *context), void *context)
{
    const uint64_t total = result_reader_count(reader, table), block_rows = BLOCK_BYTES / table->row_size + 1;
    const hid_t dataset = open_table(reader, table->name);
    void *block = calloc(block_rows, table->row_size);
    bool good = block != NULL;
    for (uint64_t first = 0, count; good && first < total; first += count) {
        count = min_size(total - first, block_rows);
        good = read_from(reader, dataset, table, first, count, block);
        if (good && !take(block, count, context))
            break;
    }
    free(block);
    h5_close(dataset);
    return good;
}

struct table *result_reader_describe(struct result_reader *reader, const char *name)
{
    const struct rows *in_memory = find_in_memory(reader, name);
    const hid_t dataset = open_table(reader, name);
    struct table *table = NULL;
    if (in_memory)
        table = malloc(sizeof *table);
    else if (dataset >= 0)
        table = h5_describe(dataset, name);
    if (in_memory && table)
        *table = *in_memory->table;
    h5_close(dataset);
    return table;
}

void result_reader_list_tables(struct result_reader *reader, char *list, size_t size)
{
    H5G_info_t root = {0};
    char name[128];
    list[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(reader->in_memory) && reader->in_memory[i].table; i++)
        text_join(list, size, ", ", "%s", reader->in_memory[i].table->name);
    if (reader->file >= 0)
        H5Gget_info(reader->file, &root);
    for (hsize_t i = 0; i < root.nlinks; i++)
        if (H5Lget_name_by_idx(reader->file, ".", H5_INDEX_NAME, H5_ITER_INC, i, name, sizeof name, H5P_DEFAULT) > 0)
            text_join(list, size, ", ", "%s", name);
}

void *result_reader_load(struct result_reader *reader, const struct table *table, size_t *count)
{
    uint64_t length = result_reader_count(reader, table);
    void *rows = length <= LARGEST_LOADED_TABLE / table->row_size ? calloc(length + 1, table->row_size) : NULL;
    if (rows && length > 0 && !result_reader_read(reader, table, 0, length, rows)) {
        free(rows);
        rows = NULL;
    }
    *count = rows ? length : 0;
    return rows;
}
