/* A growable array of bytes. A zeroed struct is an empty buffer. */
#ifndef COMMON_BASE_BUFFER_H
#define COMMON_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct buffer {
    char *bytes;
    size_t size, capacity;
};

/* Both may move `bytes`. They return false, and change nothing, if memory runs out. */
bool buffer_reserve(struct buffer *buffer, size_t capacity);
bool buffer_append(struct buffer *buffer, const void *bytes, size_t size);

/* Removes the first `size` bytes, which the buffer must have. */
void buffer_drop_front(struct buffer *buffer, size_t size);

/* Frees the bytes, and leaves an empty buffer that can be used again. */
void buffer_free(struct buffer *buffer);

#endif
