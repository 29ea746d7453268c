/* Closes file descriptors that a process has inherited. */
#ifndef COMMON_BASE_DESCRIPTORS_H
#define COMMON_BASE_DESCRIPTORS_H

#include <stdbool.h>

/* Closes each open descriptor of which `is_unwanted` is true, unless it is `kept`. Does nothing without /proc. */
void descriptors_close(bool (*is_unwanted)(int fd), int kept);

#endif
