/* Tables travel between processes in pieces: some rows of one table, from one node. A packet holds several pieces. */
#ifndef COMMON_TABLES_PIECE_H
#define COMMON_TABLES_PIECE_H

#include "common/base/buffer.h"
#include "common/tables/schema.h"

struct piece {
    struct piece_head {
        uint16_t table;
        uint16_t lacks_rows; /* some were dropped for lack of room */
        int32_t node;
        uint32_t count, row_size;
    } head;
    const void *rows;
};

struct piece piece_of(enum table_id table, int32_t node, const void *rows, size_t count);

/* For the halves of /counters too. */
struct piece piece_of_sized_rows(enum table_id table, int32_t node, const void *rows, size_t count, size_t row_size);

static inline size_t piece_size(const struct piece *piece)
{
    return (size_t)piece->head.count * piece->head.row_size;
}

/* Takes the rows that fit in a number of bytes off the front of a piece. */
struct piece piece_split(struct piece *piece, size_t bytes);

/* Reads the piece at *offset of some bytes, and moves the offset past it. False at their end. */
bool piece_next(const void *bytes, size_t size, size_t *offset, struct piece *piece);

/* Appends a piece as piece_next reads it. False if out of memory. */
bool piece_append(struct buffer *bytes, const struct piece *piece);

/* The answer of something that gives pieces without waiting. */
enum fetch { FETCH_GIVEN, FETCH_LATER, FETCH_DONE };

/* Takes rows as they are made. */
struct row_sink {
    void (*put)(void *context, struct piece piece);
    void *context;
};

enum { PACKET_BYTES = 128 * 1024 };

/* It is empty when its size is 0. */
struct packet {
    size_t size, last_piece;
    _Alignas(8) char bytes[PACKET_BYTES];
};

/* Moves as many of the piece's rows as fit into the packet. Returns whether that was all of them. */
bool packet_take(struct packet *packet, struct piece *piece);

#endif
