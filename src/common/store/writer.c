#include "common/store/writer.h"

#include "common/base/message.h"
#include "common/base/text.h"
#include "common/store/ordered_vfd.h"
#include "common/store/output_path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { METADATA_ROOM = 32 * 1024 };

/* A chunk takes its whole size in the file, so a table starts with chunks of this size, or that of its first rows. */
enum { SMALL_CHUNK_BYTES = 2048 };

/* Half the number of chunks that one block of a table's index can list. Every table has at least one such block. */
enum { INDEX_HALF_WIDTH = 8 };

struct writer {
    struct output_path output;
    struct ordered_vfd vfd;
    struct run_attributes attributes; /* as the file has them */
    bool failed;
};

/* Returns an errno value if the file has been deleted, or the blocks could pass the limit on the size of files. */
static int check_room(const struct writer *writer, const struct rows *blocks, size_t count)
{
    uint64_t bytes = METADATA_ROOM;
    for (size_t i = 0; i < count; i++) {
        const size_t chunk_rows = blocks[i].table->chunk_rows;
        /* A table that is still short may be copied by enlarge_chunks. */
        const size_t spare_rows = blocks[i].first <= chunk_rows ? 2 * chunk_rows : chunk_rows;
        bytes += (blocks[i].count + blocks[i].count / 32 + spare_rows) * blocks[i].table->row_size;
    }
    struct stat status;
    struct rlimit limit;
    if (fstat(writer->output.fd, &status) != 0)
        return errno;
    if (status.st_nlink == 0)
        return ENOENT;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && writer->vfd.end + bytes > limit.rlim_cur ? EFBIG : 0;
}

/* The table has no name until it is linked. */
static hid_t create_table(hid_t file, const struct table *table, hid_t type, hsize_t chunk)
{
    hsize_t empty = 0, unlimited = H5S_UNLIMITED;
    hid_t space = H5Screate_simple(1, &empty, &unlimited), creation = H5Pcreate(H5P_DATASET_CREATE);
    /* Rows that a killed run added but never wrote must not read as zeros. */
    void *blank = malloc(table->row_size);
    if (blank) {
        table_blank_row(table, blank);
        H5Pset_fill_value(creation, type, blank);
    }
    H5Pset_chunk(creation, 1, &chunk);
    /* The stored rows lack the padding that the struct has between its columns. */
    hid_t packed = H5Tcopy(type);
    H5Tpack(packed);
    hid_t dataset = H5Dcreate_anon(file, packed, space, creation, H5P_DEFAULT);
    h5_close(packed);
    free(blank);
    h5_close(creation);
    h5_close(space);
    return dataset;
}

static hid_t link_table(hid_t file, const struct table *table, hid_t dataset)
{
    if (H5Olink(dataset, file, table->name, H5P_DEFAULT, H5P_DEFAULT) >= 0)
        return dataset;
    h5_close(dataset);
    return H5I_INVALID_HID;
}

/* Small chunks would double the cost of a mark, so a table that outgrows them is replaced by a copy with full-size
 * chunks. The old table keeps its space, so a kill or a reader finds one or the other whole. Closes `old`. */
static hid_t enlarge_chunks(hid_t file, const struct table *table, hid_t type, hid_t old)
{
    hsize_t length = h5_length(old);
    void *rows = malloc((length + 1) * table->row_size);
    const hid_t copy = create_table(file, table, type, table->chunk_rows);
    const bool is_copied = rows && H5Dread(old, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, rows) >= 0 &&
                           H5Dset_extent(copy, &length) >= 0 && h5_write_rows(copy, type, 0, length, rows) &&
                           H5Oincr_refcount(old) >= 0 && H5Ldelete(file, table->name, H5P_DEFAULT) >= 0;
    free(rows);
    h5_close(old);
    if (is_copied)
        return link_table(file, table, copy);
    h5_close(copy);
    return H5I_INVALID_HID;
}

static hid_t open_table(hid_t file, const struct table *table, hid_t type, hsize_t length)
{
    if (H5Lexists(file, table->name, H5P_DEFAULT) <= 0) {
        const int64_t chunk = max_i64((int64_t)(SMALL_CHUNK_BYTES / table->row_size), (int64_t)length);
        return link_table(file, table,
                          create_table(file, table, type, (hsize_t)clamp_i64(chunk, 1, (int64_t)table->chunk_rows)));
    }
    const hid_t dataset = H5Dopen2(file, table->name, H5P_DEFAULT);
    const uint64_t chunk = h5_chunk_rows(dataset);
    return length > table->chunk_rows && chunk > 0 && chunk < table->chunk_rows
               ? enlarge_chunks(file, table, type, dataset)
               : dataset;
}

static bool write_block(hid_t file, const struct rows *block)
{
    hsize_t length = block->first + block->count;
    hid_t type = h5_row_type(block->table);
    const hid_t dataset = open_table(file, block->table, type, length);
    if (block->only) {
        h5_close(type);
        type = h5_row_type(block->only);
    }
    bool written = ((block->only && h5_length(dataset) >= length) || H5Dset_extent(dataset, &length) >= 0) &&
                   h5_write_rows(dataset, type, block->first, block->count, block->data);
    h5_close(dataset);
    h5_close(type);
    return written;
}

static bool write_attribute(hid_t file, const struct column *column, const void *attributes)
{
    const char *value = (const char *)attributes + column->offset;
    hid_t type = h5_attribute_type(column), space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Aexists(file, column->name) > 0
                          ? H5Aopen(file, column->name, H5P_DEFAULT)
                          : H5Acreate2(file, column->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = H5Awrite(attribute, type, column->type == COLUMN_TEXT ? (const void *)&value : value) >= 0;
    h5_close(attribute);
    h5_close(space);
    h5_close(type);
    return written;
}

/* The root group has room for every table from the start, so that adding one moves nothing. */
static hid_t create_file(const char *path, hid_t access_list)
{
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_sym_k(creation, 0, 16);
    H5Pset_istore_k(creation, INDEX_HALF_WIDTH);
    H5Pset_local_heap_size_hint(creation, 512);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access_list);
    h5_close(creation);
    return file;
}

/* The driver has the descriptor, and the name only labels HDF5's errors. */
static hid_t open_file(struct writer *writer, bool fresh)
{
    hid_t access_list = h5_file_access(), file = H5I_INVALID_HID;
    if (ordered_vfd_attach(&writer->vfd, access_list))
        file = fresh ? create_file(writer->output.path, access_list)
                     : H5Fopen(writer->output.path, H5F_ACC_RDWR, access_list);
    h5_close(access_list);
    return file;
}

/* Writes only the attributes that have changed, since HDF5 moves a text that is written again. */
static bool write_attributes(struct writer *writer, hid_t file, bool fresh, const struct run_attributes *attributes)
{
    bool written = true;
    for (size_t i = 0; written && i < attributes_table.column_count; i++) {
        const struct column *column = &attributes_table.columns[i];
        if (fresh || memcmp((const char *)attributes + column->offset,
                            (const char *)&writer->attributes + column->offset, column->size) != 0)
            written = write_attribute(file, column, attributes);
    }
    writer->attributes = *attributes;
    return written;
}

static int write_all(struct writer *writer, bool fresh, const struct rows *blocks, size_t count,
                     const struct run_attributes *attributes)
{
    int error = check_room(writer, blocks, count);
    if (error)
        return error;
    bool written;
    H5E_BEGIN_TRY
    {
        hid_t file = open_file(writer, fresh);
        written = file >= 0;
        for (size_t i = 0; written && i < count; i++)
            written = write_block(file, &blocks[i]);
        if (written && attributes)
            written = write_attributes(writer, file, fresh, attributes);
        written &= file >= 0 && H5Fclose(file) >= 0;
    }
    H5E_END_TRY
    return ordered_vfd_commit(&writer->vfd, written);
}

static int start_file(struct writer *writer, const char *path, const struct run_attributes *attributes)
{
    int error = output_path_take(&writer->output, path);
    if (error)
        return error;
    ordered_vfd_start(&writer->vfd, writer->output.fd);
    error = write_all(writer, true, &(struct rows){.table = &records_table}, 1, attributes);
    if (error) {
        output_path_undo(&writer->output);
        output_path_release(&writer->output);
    }
    return error;
}

static const char *cause(int error)
{
    if (error == ENOENT)
        return "its folder does not exist";
    return error == ENOTSUP ? "it is not a regular file" : strerror(error);
}

struct writer *writer_create(const char *path, const struct run_attributes *attributes)
{
    h5_ignore_environment();
    if (!ordered_vfd_is_usable()) {
        message("the HDF5 that was loaded is of another series than the %d.%d that pm_mpi was built with, so only the "
                "closing summary will be given.",
                H5_VERS_MAJOR, H5_VERS_MINOR);
        return NULL;
    }
    struct writer *writer = calloc(1, sizeof *writer);
    int error = writer ? start_file(writer, path, attributes) : ENOMEM;
    if (!error)
        return writer;
    const char *name = strrchr(path, '/');
    bool name_is_usable = name && name[1] && error != EISDIR && error != ENOTSUP;
    if (writer && ((name_is_usable && start_file(writer, name + 1, attributes) == 0) ||
                   start_file(writer, DEFAULT_OUTPUT, attributes) == 0)) {
        message("cannot write %s: %s. Writing %s instead.", path, cause(error), writer_path(writer));
        return writer;
    }
    message("cannot write %s: %s. The working folder takes no file either, so only the closing summary will be "
            "given. Set PM_MPI_OUTPUT to a place that you can write to.",
            path, cause(error));
    free(writer);
    return NULL;
}

struct writer *writer_resume(const char *path)
{
    h5_ignore_environment();
    struct writer *writer = ordered_vfd_is_usable() ? calloc(1, sizeof *writer) : NULL;
    if (writer && output_path_resume(&writer->output, path) == 0) {
        ordered_vfd_start(&writer->vfd, writer->output.fd);
        return writer;
    }
    free(writer);
    return NULL;
}

/* Rows can wait in their millions, and the file should not lose them all because the last would pass its limit. */
static void write_records_that_fit(struct writer *writer, const struct rows *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct rows front = blocks[i];
        if (front.table != &records_table || front.first == 0)
            continue;
        while (front.count > 0 && check_room(writer, &front, 1) != 0)
            front.count /= 2;
        if (front.count > 0)
            write_all(writer, false, &front, 1, NULL);
    }
}

bool writer_write(struct writer *writer, const struct rows *blocks, size_t count,
                  const struct run_attributes *attributes)
{
    if (!writer_is_sound(writer))
        return false;
    /* Headers within one update reach the disk in no useful order, so the file says that it is complete in another. */
    const bool completes = attributes && attributes->complete && !writer->attributes.complete;
    int error = write_all(writer, false, blocks, count, completes ? NULL : attributes);
    if (error == EFBIG && !writer->vfd.error)
        write_records_that_fit(writer, blocks, count);
    if (!error && completes)
        error = write_all(writer, false, NULL, 0, attributes);
    if (error) {
        writer->failed = true;
        message("cannot write any more to %s: %s. The job goes on, and the closing summary will give its total.",
                writer_path(writer), error == ENOENT ? "it was deleted" : strerror(error));
    }
    return !error;
}

int64_t writer_add_exit_status(const char *path, int32_t status)
{
    int64_t run_id = 0;
    struct writer *writer = writer_resume(path);
    if (!writer)
        return run_id;
    bool written;
    H5E_BEGIN_TRY
    {
        const hid_t file = open_file(writer, false);
        const hid_t attribute = H5Aopen(file, "run_id", H5P_DEFAULT);
        H5Aread(attribute, H5T_NATIVE_INT64, &run_id);
        h5_close(attribute);
        written = run_id != 0 && (status != 0 || H5Aexists(file, exit_status_attribute.name) == 0) &&
                  write_attribute(file, &exit_status_attribute, &status);
        written &= file >= 0 && H5Fclose(file) >= 0;
    }
    H5E_END_TRY
    ordered_vfd_commit(&writer->vfd, written);
    writer_close(writer);
    return run_id;
}

bool writer_is_sound(const struct writer *writer)
{
    return writer && !writer->failed;
}

const char *writer_path(struct writer *writer)
{
    if (!writer)
        return "";
    output_path_follow_rename(&writer->output);
    return writer->output.path;
}

const char *writer_kept_path(const struct writer *writer)
{
    return writer ? writer->output.kept : "";
}

void writer_discard(struct writer *writer)
{
    if (!writer)
        return;
    output_path_undo(&writer->output);
    writer->failed = true;
}

void writer_close(struct writer *writer)
{
    if (!writer)
        return;
    ordered_vfd_finish(&writer->vfd);
    output_path_release(&writer->output);
    free(writer);
}
