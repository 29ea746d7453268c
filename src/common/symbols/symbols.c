#include "common/symbols/symbols.h"

#include "common/base/buffer.h"
#include "config.h"

#ifdef HAVE_LIBDW
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct symbols {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    GElf_Addr bias;
    struct symbol {
        GElf_Addr from, until;
        const char *name;
    } * list;
    size_t count;
    bool has_listed_units;
    struct buffer units; /* of struct unit_range, in order of address */
};

/* Addresses whose code comes from one source file's compilation. */
struct unit_range {
    Dwarf_Addr from, until, bias;
    Dwarf_Die unit;
};

/* Among aliases, the shortest name comes last, which is the name that symbols_find returns. */
static int by_address(const void *a, const void *b)
{
    const struct symbol *first = a, *second = b;
    if (first->from != second->from)
        return first->from < second->from ? -1 : 1;
    const int by_length = (int)strlen(second->name) - (int)strlen(first->name);
    return by_length ? by_length : strcmp(second->name, first->name);
}

/* Makes a sorted list, since libdw's own search reads the whole table for each address. */
static bool list_symbols(struct symbols *symbols, Dwfl_Module *module)
{
    const int count = dwfl_module_getsymtab(module);
    symbols->list = calloc((size_t)max_i64(count, 1), sizeof *symbols->list);
    for (int i = 0; symbols->list && i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
        if (name && *name && section != SHN_UNDEF && symbol.st_size > 0 && GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            symbols->list[symbols->count++] = (struct symbol){address, address + symbol.st_size, name};
    }
    if (symbols->list)
        qsort(symbols->list, symbols->count, sizeof *symbols->list, by_address);
    return symbols->list != NULL;
}

struct symbols *symbols_open(const struct module_row *module, const char **problem)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat file;
    const bool exists = stat(module->path, &file) == 0 && S_ISREG(file.st_mode);
    if (!exists || file.st_size != module->size || file.st_mtime != module->modified) {
        *problem = exists ? "has changed since the run" : "is not there";
        return NULL;
    }
    /* With this variable set, libdw would wait for a server that a compute node can't reach. */
    unsetenv("DEBUGINFOD_URLS");
    struct symbols *symbols = calloc(1, sizeof *symbols);
    Dwfl *session = symbols ? symbols->session = dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *loaded = session ? dwfl_report_elf(session, "", module->path, -1, 0, false) : NULL;
    if (loaded && (symbols->module = loaded) && dwfl_report_end(session, NULL, NULL) == 0 &&
        (symbols->elf = dwfl_module_getelf(loaded, &symbols->bias)) && list_symbols(symbols, loaded))
        return symbols;
    symbols_close(symbols);
    *problem = "can't be read";
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    free(symbols->list);
    buffer_free(&symbols->units);
    free(symbols);
}

static bool to_address(const struct symbols *symbols, uint64_t offset, GElf_Addr *address)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(symbols->elf, i, &segment); i++) {
        *address = symbols->bias + segment.p_vaddr + offset - segment.p_offset;
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return true;
    }
    return false;
}

const char *symbols_find(const struct symbols *symbols, int64_t offset)
{
    GElf_Addr address;
    if (!to_address(symbols, (uint64_t)offset, &address))
        return NULL;
    size_t low = 0, high = symbols->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (symbols->list[middle].from <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < symbols->list[low - 1].until ? symbols->list[low - 1].name : NULL;
}

static int by_start(const void *a, const void *b)
{
    const struct unit_range *first = a, *second = b;
    return (first->from > second->from) - (first->from < second->from);
}

/* libdw's own search needs .debug_aranges, which compilers that are built on LLVM leave out. */
static void list_units(struct symbols *symbols)
{
    struct unit_range range;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(symbols->module, unit, &range.bias));) {
        Dwarf_Addr base;
        range.unit = *unit;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(unit, next, &base, &range.from, &range.until)) > 0;) {
            /* Code that the linker dropped is left at address 0. */
            if (range.from == 0)
                continue;
            range.from += range.bias;
            range.until += range.bias;
            buffer_append(&symbols->units, &range, sizeof range);
        }
    }
    if (symbols->units.bytes)
        qsort(symbols->units.bytes, symbols->units.size / sizeof range, sizeof range, by_start);
    symbols->has_listed_units = true;
}

static int by_containing(const void *address, const void *range)
{
    const Dwarf_Addr wanted = *(const Dwarf_Addr *)address;
    return (wanted >= ((const struct unit_range *)range)->until) - (wanted < ((const struct unit_range *)range)->from);
}

const char *symbols_find_line(struct symbols *symbols, int64_t offset, int *line)
{
    GElf_Addr address;
    if (!symbols->has_listed_units)
        list_units(symbols);
    if (!symbols->units.bytes || !to_address(symbols, (uint64_t)offset, &address))
        return NULL;
    struct unit_range *range =
        bsearch(&address, symbols->units.bytes, symbols->units.size / sizeof *range, sizeof *range, by_containing);
    Dwarf_Line *found = range ? dwarf_getsrc_die(&range->unit, address - range->bias) : NULL;
    return found && dwarf_lineno(found, line) == 0 && *line > 0 ? dwarf_linesrc(found, NULL, NULL) : NULL;
}
#else
struct symbols *symbols_open(const struct module_row *module, const char **problem)
{
    (void)module;
    *problem = "can't be read by a pm-mpi that was built without libdw";
    return NULL;
}

void symbols_close(struct symbols *symbols)
{
    (void)symbols;
}

const char *symbols_find(const struct symbols *symbols, int64_t offset)
{
    (void)symbols, (void)offset;
    return NULL;
}

const char *symbols_find_line(struct symbols *symbols, int64_t offset, int *line)
{
    (void)symbols, (void)offset;
    *line = 0;
    return NULL;
}
#endif
