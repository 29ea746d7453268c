/* The log of marks that wait for their energy. It is a ring of words, in which most marks take one word, because they
 * are stored as differences from the mark before. One thread writes it, and each user keeps a cursor of its own. */
#ifndef COMMON_SHM_MARK_LOG_H
#define COMMON_SHM_MARK_LOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { MARK_LOG_WORDS = 3 << 19, MARK_LOG_LONGEST_MARK = 3 }; /* both in words */

struct mark {
    int64_t time;
    int64_t step;
    int32_t substep;
    int32_t kind; /* an enum row_kind */
};

/* A position between two marks. A zeroed cursor is at the start of the log. */
struct mark_cursor {
    uint64_t word;
    int64_t count;    /* how many marks are behind the cursor */
    struct mark mark; /* the last of those marks */
};

/* A short mark, from the top bit down: 0, kind:3, substep:12, step change + 32768:16, time change:32.
 * A long mark: 1, kind:3, unused:28, substep:32; then a word for the time; then a word for the step. */
#define MARK_IS_LONG (UINT64_C(1) << 63)
#define MARK_STEP_BIAS UINT64_C(0x8000)

static inline void mark_log_put_word(_Atomic uint64_t *words, struct mark_cursor *end, uint64_t word)
{
    atomic_store_explicit(&words[end->word++ % MARK_LOG_WORDS], word, memory_order_release);
}

static inline uint64_t mark_log_next_word(_Atomic uint64_t *words, struct mark_cursor *cursor)
{
    return atomic_load_explicit(&words[cursor->word++ % MARK_LOG_WORDS], memory_order_acquire);
}

/* Appends a mark at `end`, and advances that cursor. The caller makes sure of room for MARK_LOG_LONGEST_MARK words. */
static inline void mark_log_put(_Atomic uint64_t *words, struct mark_cursor *end, struct mark mark)
{
    uint64_t elapsed = (uint64_t)mark.time - (uint64_t)end->mark.time;
    uint64_t stepped = (uint64_t)mark.step - (uint64_t)end->mark.step + MARK_STEP_BIAS;
    uint64_t substep = (uint32_t)mark.substep, kind = (uint64_t)mark.kind << 60;
    if ((elapsed >> 32 | stepped >> 16 | substep >> 12) == 0) {
        mark_log_put_word(words, end, kind | substep << 48 | stepped << 32 | elapsed);
    } else {
        mark_log_put_word(words, end, MARK_IS_LONG | kind | substep);
        mark_log_put_word(words, end, (uint64_t)mark.time);
        mark_log_put_word(words, end, (uint64_t)mark.step);
    }
    end->mark = mark;
    end->count++;
}

/* Reads the next mark into `cursor->mark`, and advances the cursor, which must be behind the end of the log. */
static inline void mark_log_next(_Atomic uint64_t *words, struct mark_cursor *cursor)
{
    uint64_t word = mark_log_next_word(words, cursor);
    struct mark *mark = &cursor->mark;
    mark->kind = (int32_t)(word >> 60 & 7);
    if (word & MARK_IS_LONG) {
        mark->substep = (int32_t)(uint32_t)word;
        mark->time = (int64_t)mark_log_next_word(words, cursor);
        mark->step = (int64_t)mark_log_next_word(words, cursor);
    } else {
        mark->substep = (int32_t)(word >> 48 & 0xFFF);
        mark->time += (int64_t)(word & UINT32_MAX);
        mark->step = (int64_t)((uint64_t)mark->step + (word >> 32 & 0xFFFF) - MARK_STEP_BIAS);
    }
    cursor->count++;
}

#endif
