#include "common/tables/piece.h"

#include <string.h>

struct piece piece_of_sized_rows(enum table_id table, int32_t node, const void *rows, size_t count, size_t row_size)
{
    return (struct piece){
        .head = {.table = (uint16_t)table, .node = node, .count = (uint32_t)count, .row_size = (uint32_t)row_size},
        .rows = rows};
}

struct piece piece_of(enum table_id table, int32_t node, const void *rows, size_t count)
{
    return piece_of_sized_rows(table, node, rows, count, table_of(table)->row_size);
}

struct piece piece_split(struct piece *piece, size_t bytes)
{
    struct piece front = *piece;
    front.head.count = (uint32_t)min_size(piece->head.count, bytes / piece->head.row_size);
    piece->head.count -= front.head.count;
    if (front.head.count > 0)
        piece->rows = (const char *)piece->rows + piece_size(&front);
    return front;
}

bool piece_next(const void *bytes, size_t size, size_t *offset, struct piece *piece)
{
    if (*offset + sizeof piece->head > size)
        return false;
    memcpy(&piece->head, (const char *)bytes + *offset, sizeof piece->head);
    piece->rows = (const char *)bytes + *offset + sizeof piece->head;
    *offset += sizeof piece->head + piece_size(piece);
    return *offset <= size && piece->head.table < TABLE_COUNT;
}

bool piece_append(struct buffer *bytes, const struct piece *piece)
{
    const size_t size_before = bytes->size;
    if (buffer_append(bytes, &piece->head, sizeof piece->head) && buffer_append(bytes, piece->rows, piece_size(piece)))
        return true;
    /* A head without its rows would make piece_next misread all that follows. */
    bytes->size = size_before;
    return false;
}

bool packet_take(struct packet *packet, struct piece *piece)
{
    if (packet->size + sizeof piece->head + piece->head.row_size > PACKET_BYTES)
        return false;
    const struct piece front = piece_split(piece, PACKET_BYTES - packet->size - sizeof piece->head);
    struct piece_head *last = packet->size > 0 ? (struct piece_head *)(packet->bytes + packet->last_piece) : NULL;
    /* Rows often come one at a time, so they extend the last piece where they can. Pieces of summed tables stay apart,
     * because each must be in order of key. */
    if (last && last->table == front.head.table && last->node == front.head.node && !table_is_summed(last->table)) {
        last->count += front.head.count;
    } else {
        packet->last_piece = packet->size;
        memcpy(packet->bytes + packet->size, &front.head, sizeof front.head);
        packet->size += sizeof front.head;
    }
    if (front.head.count > 0)
        memcpy(packet->bytes + packet->size, front.rows, piece_size(&front));
    packet->size += piece_size(&front);
    return piece->head.count == 0;
}
