#include "analysis/comparison/digest.h"

#include "analysis/run/run_file.h"
#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>

enum { UNWRITTEN_ROWS = 8192 };

/* For an interpreter, it is the script. */
static void name_program(char *name, const char *command_line)
{
    char words[1024], *rest = words;
    text_copy(words, sizeof words, command_line);
    for (const char *word; (word = strtok_r(rest, " ", &rest));) {
        if (word[0] == '-')
            continue;
        const bool is_first = !name[0];
        text_copy(name, FIELD_SIZE, path_last_name(word));
        if (!is_first || !(text_after(name, "python") || !strcmp(name, "sh") || !strcmp(name, "bash")))
            return;
    }
}

static bool look_for_suspension(const void *rows, size_t count, void *was_suspended)
{
    for (size_t i = 0; i < count; i++)
        *(bool *)was_suspended |= (((const struct event_row *)rows)[i].flags & PM_MPI_FLAG_SUSPENDED) != 0;
    return !*(bool *)was_suspended;
}

static void describe(struct digest *digest, const char *path, struct reader *reader, const struct record *last)
{
    *digest = (struct digest){.path = strdup(path),
                              .attributes = *reader_attributes(reader),
                              .time_s = last->time_s,
                              .energy_j = last->measures.energy_j[COMPONENT_TOTAL],
                              .idle_power_w = NAN};
    name_program(digest->program, digest->attributes.command_line);
    counts_load(&digest->counts, reader);
    reader_scan(reader, &events_table, look_for_suspension, &digest->was_suspended);
    const char *scope = digest->attributes.scope;
    for (enum component component = COMPONENT_CPU; !strcmp(scope, "parts") && component < COMPONENT_COUNT; component++)
        if (!isnan(last->measures.energy_j[component]))
            text_join(digest->basis, sizeof digest->basis, "+", "%s", component_name(component));
    if (digest->attributes.estimated)
        text_copy(digest->basis, sizeof digest->basis, "an estimate");
    else if (!digest->basis[0])
        text_copy(digest->basis, sizeof digest->basis, strcmp(scope, "node") ? "mixed scopes" : "whole nodes");
}

/* Neighbours that repeat are named once. A list too long to show ends in a mark that tells it from others. */
static void list_places(char *list, const struct result *result, size_t member)
{
    uint64_t key = 0;
    bool fits = true;
    for (size_t i = 0; i < result->node_count; i++) {
        const char *name = (const char *)&result->nodes[i] + member;
        if (i > 0 && !strcmp(name, (const char *)&result->nodes[i - 1] + member))
            continue;
        key = key_of_text(key, name);
        fits = fits && text_join(list, 60, "+", "%s", name);
    }
    if (!fits)
        text_join(list, FIELD_SIZE, "...", "%06x", (unsigned)(key >> 40));
}

static struct piece *add_piece(struct digest *digest, enum piece_kind kind, double time_s, double energy_j)
{
    struct piece *piece = &digest->pieces[kind][digest->piece_counts[kind]++];
    *piece = (struct piece){"", time_s, energy_j};
    return piece;
}

static bool list_pieces(struct digest *digest, const struct result *result)
{
    const size_t counts[PIECE_KINDS] = {result->phases.count, result->regions.count, result->functions.count};
    for (int kind = 0; kind < PIECE_KINDS; kind++)
        if (!(digest->pieces[kind] = calloc(counts[kind] + 1, sizeof(struct piece))))
            return false;
    for (const struct phase *phase = result->phases.list; phase < result->phases.list + counts[PIECE_PHASE]; phase++)
        text_format(add_piece(digest, PIECE_PHASE, phase->time_s, phase->estimate.energy_j[COMPONENT_TOTAL])->name,
                    FIELD_SIZE, "%d", phase->substep);
    for (const struct region *region = result->regions.list; region < result->regions.list + counts[PIECE_REGION];
         region++)
        text_copy(
            add_piece(digest, PIECE_REGION, region->row->time_s, region->inclusive.energy_j[COMPONENT_TOTAL])->name,
            FIELD_SIZE, region_name(region->row).text);
    for (const struct function *function = result->functions.list;
         function < result->functions.list + counts[PIECE_FUNCTION]; function++)
        text_copy(
            add_piece(digest, PIECE_FUNCTION, function->row->use.time_s, function->estimate.energy_j[COMPONENT_TOTAL])
                ->name,
            FIELD_SIZE, function->row->name);
    return true;
}

bool digest_load(struct digest *digest, const char *path, char *problem, size_t size)
{
    struct result *result = result_load(path, problem, size);
    if (!result)
        return false;
    describe(digest, path, result->reader, &result->last);
    digest->idle_power_w = result->idle_power_w;
    list_places(digest->hosts, result, offsetof(struct node_row, host));
    list_places(digest->cabinets, result, offsetof(struct node_row, place.cabinet));
    list_places(digest->chassis, result, offsetof(struct node_row, place.chassis));
    const bool good = digest->path && list_pieces(digest, result);
    result_free(result);
    if (!good) {
        digest_free(digest);
        text_copy(problem, size, "out of memory");
    }
    return good;
}

bool digest_load_brief(struct digest *digest, const char *path, char *problem, size_t size)
{
    struct reader *reader = (reader_is_hdf5(path) ? run_file_open : reader_open)(path, problem, size);
    if (!reader)
        return false;
    struct record last;
    table_blank_row(&records_table, &last);
    const uint64_t rows = reader_count(reader, &records_table);
    for (uint64_t back = 1; back <= rows && back <= 2 * (uint64_t)UNWRITTEN_ROWS && isnan(last.time_s); back *= 2)
        if (!reader_read(reader, &records_table, rows - back, 1, &last))
            table_blank_row(&records_table, &last);
    describe(digest, path, reader, &last);
    reader_close(reader);
    text_copy(problem, size, "out of memory");
    return digest->path != NULL;
}

void digest_free(struct digest *digest)
{
    free(digest->path);
    counts_free(&digest->counts);
    for (int kind = 0; kind < PIECE_KINDS; kind++)
        free(digest->pieces[kind]);
}

const char *digest_flaw(const struct digest *digest)
{
    if (!digest->attributes.complete)
        return "incomplete";
    if (digest->was_suspended)
        return "suspended";
    if (!(digest->energy_j >= 0))
        return "energy not measured";
    return digest->attributes.coverage < WHOLE_COVERAGE ? "only partly covered" : NULL;
}

static bool find_tag(const char *tags, const char *name, char *value)
{
    for (const char *tag = tags; *tag; tag += strcspn(tag, ","), tag += *tag == ',') {
        const char *rest = text_after(tag, name);
        if (rest && *rest == '=') {
            text_format(value, FIELD_SIZE, "%.*s", (int)strcspn(rest + 1, ","), rest + 1);
            return true;
        }
    }
    return false;
}

void digest_field(const struct digest *digest, const char *name, char value[FIELD_SIZE])
{
    const struct run_attributes *run = &digest->attributes;
    const struct {
        const char *name, *text;
        int32_t number;
    } fields[] = {{"program", digest->program, 0},        {"nodes", "", run->nodes},       {"ranks", "", run->ranks},
                  {"threads", "", run->threads_per_rank}, {"affinity", run->affinity, 0},  {"hosts", digest->hosts, 0},
                  {"cabinets", digest->cabinets, 0},      {"chassis", digest->chassis, 0}, {"file", digest->path, 0}};
    value[0] = '\0';
    if (find_tag(run->tags, name, value))
        return;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (strcasecmp(name, fields[i].name) == 0 && fields[i].number > 0)
            text_format(value, FIELD_SIZE, "%d", fields[i].number);
        else if (strcasecmp(name, fields[i].name) == 0)
            text_copy(value, FIELD_SIZE,
                      fields[i].text + (size_t)max_i64(0, (int64_t)strlen(fields[i].text) - FIELD_SIZE + 1));
    }
}
