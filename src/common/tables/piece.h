/* Tables travel between processes in pieces: some rows of one table, from one node. A packet holds several pieces. */
#ifndef COMMON_TABLES_PIECE_H
#define COMMON_TABLES_PIECE_H

#include "common/base/buffer.h"
#include "common/tables/schema.h"

struct piece {
    struct piece_head {
        uint16_t table;      /* an enum table_id */
        uint16_t lacks_rows; /* some rows were dropped for lack of room */
        int32_t node;
        uint32_t count, row_size;
    } head;
    const void *rows; /* not owned by the piece */
};

/* Returns a piece that points to `rows`, without copying them. The table is not a half of /counters. */
struct piece piece_of(enum table_id table, int32_t node, const void *rows, size_t count);

/* Like piece_of, with an explicit row size, which the halves of /counters need. */
struct piece piece_of_sized_rows(enum table_id table, int32_t node, const void *rows, size_t count, size_t row_size);

/* The bytes of the rows, without the head. */
static inline size_t piece_size(const struct piece *piece)
{
    return (size_t)piece->head.count * piece->head.row_size;
}

/* Removes as many rows as fit in `bytes` from the front of `piece`, and returns them as a piece. */
struct piece piece_split(struct piece *piece, size_t bytes);

/* Reads the piece at *offset in `bytes`, and moves the offset past it. Its rows point into `bytes`. Returns false at
 * the end, and for a piece that is truncated or names no table. */
bool piece_next(const void *bytes, size_t size, size_t *offset, struct piece *piece);

/* Appends a piece in the form that piece_next reads. Returns false if memory runs out, possibly after the head. */
bool piece_append(struct buffer *bytes, const struct piece *piece);

/* The result of asking for a piece without waiting: here is one, none is ready yet, or there are no more. */
enum fetch { FETCH_GIVEN, FETCH_LATER, FETCH_DONE };

/* A callback that takes rows as they are made. */
struct row_sink {
    void (*put)(void *context, struct piece piece);
    void *context;
};

enum { PACKET_BYTES = 128 * 1024 };

/* Pieces in the form that piece_next reads. Setting `size` to 0 empties the packet. */
struct packet {
    size_t size, last_piece; /* `last_piece` is the offset of the last piece's head */
    _Alignas(8) char bytes[PACKET_BYTES];
};

/* Moves as many of the piece's rows as fit into the packet, and leaves the rest in `piece`. Returns whether all
 * fitted. */
bool packet_take(struct packet *packet, struct piece *piece);

#endif
