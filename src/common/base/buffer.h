/* Bytes that grow at their end. All zeros is an empty buffer. */
#ifndef COMMON_BASE_BUFFER_H
#define COMMON_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Both return false, and change nothing, if memory runs out. */
bool buffer_reserve(struct buffer *buffer, size_t capacity);
bool buffer_append(struct buffer *buffer, const void *bytes, size_t size);

void buffer_drop_front(struct buffer *buffer, size_t size);
void buffer_free(struct buffer *buffer);

#endif
