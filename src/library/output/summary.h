/* What rank 0 tells the user about the job's meters at open, and about its energy at close. */
#ifndef LIBRARY_OUTPUT_SUMMARY_H
#define LIBRARY_OUTPUT_SUMMARY_H

#include "agent/inventory.h"

void summary_warn_of_meters(const struct inventory *inventory);

void summary_print(const struct inventory *inventory, const struct run_attributes *attributes,
                   const struct record *last, struct writer *writer);

#endif
