#include "store/reader.h"

#include "base/text.h"
#include "store/h5.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LARGEST_LOADED_TABLE (UINT64_C(4) << 30)

struct reader {
    hid_t file;
    struct run_attributes attributes;
};

static void read_attribute(hid_t file, const struct column *column, struct run_attributes *attributes)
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

/* What is wrong with the file short of HDF5's own judgement, or NULL. */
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
        problem = "it is not an HDF5 file";
    close(fd);
    return problem;
}

static bool open_result(struct reader *reader, const char *path, char *problem, size_t size)
{
    hid_t access = h5_file_access();
    reader->file = H5Fopen(path, H5F_ACC_RDONLY, access);
    h5_close(access);
    if (reader->file < 0) {
        text_copy(problem, size, "it is truncated or damaged, and HDF5 cannot open it");
        return false;
    }
    table_blank_row(&attributes_table, &reader->attributes);
    for (size_t i = 0; i < attributes_table.column_count; i++)
        read_attribute(reader->file, &attributes_table.columns[i], &reader->attributes);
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

struct reader *reader_open(const char *path, char *problem, size_t size)
{
    const char *flaw = inspect(path);
    struct reader *reader = flaw ? NULL : calloc(1, sizeof *reader);
    if (!reader) {
        text_copy(problem, size, flaw ? flaw : "out of memory");
        return NULL;
    }
    bool opened;
    H5E_BEGIN_TRY
    {
        opened = open_result(reader, path, problem, size);
    }
    H5E_END_TRY
    if (opened)
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(struct reader *reader)
{
    if (reader)
        h5_close(reader->file);
    free(reader);
}

const struct run_attributes *reader_attributes(const struct reader *reader)
{
    return &reader->attributes;
}

uint64_t reader_count(struct reader *reader, const struct table *table)
{
    uint64_t count;
    H5E_BEGIN_TRY
    {
        hid_t dataset = H5Dopen2(reader->file, table->name, H5P_DEFAULT);
        count = h5_length(dataset);
        h5_close(dataset);
    }
    H5E_END_TRY
    return count;
}

static void end_texts(const struct table *table, char *rows, uint64_t count)
{
    for (const struct column *column = table->columns; column < table->columns + table->column_count; column++)
        for (uint64_t i = 0; column->type == COLUMN_TEXT && i < count; i++)
            rows[i * table->row_size + column->offset + column->size - 1] = '\0';
}

bool reader_read(struct reader *reader, const struct table *table, uint64_t first, uint64_t count, void *rows)
{
    bool done;
    H5E_BEGIN_TRY
    {
        hid_t dataset = H5Dopen2(reader->file, table->name, H5P_DEFAULT);
        hid_t type = h5_row_type(table), stored = H5Dget_type(dataset);
        if (count > 0 && H5Tequal(type, stored) <= 0) {
            table_blank_row(table, rows);
            for (uint64_t i = 1; i < count; i++)
                memcpy((char *)rows + i * table->row_size, rows, table->row_size);
        }
        done = h5_read_rows(dataset, type, first, count, rows);
        h5_close(stored);
        h5_close(type);
        h5_close(dataset);
    }
    H5E_END_TRY
    if (done)
        end_texts(table, rows, count);
    return done;
}

void *reader_load(struct reader *reader, const struct table *table, size_t *count)
{
    uint64_t length = reader_count(reader, table);
    void *rows = length <= LARGEST_LOADED_TABLE / table->row_size ? calloc(length + 1, table->row_size) : NULL;
    if (rows && length > 0 && !reader_read(reader, table, 0, length, rows)) {
        free(rows);
        rows = NULL;
    }
    *count = rows ? length : 0;
    return rows;
}
