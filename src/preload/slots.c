#include "preload/slots.h"

#include "common/base/code.h"
#include "common/base/common.h"
#include "preload/annotated_calls.h"
#include "preload/wrapped.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct binding bindings[MAX_BINDINGS];

static _Atomic bool is_stopped;

void slots_stop(void)
{
    is_stopped = true;
}

#ifdef REGISTER_ARGUMENTS

#ifdef __x86_64__
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#else
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#endif

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers

extern const char trampoline_stubs[], trampoline_to_dlopen[], trampoline_to_dlsym[];

/* A loaded program or library. */
struct object {
    uintptr_t base;                            /* what the loader adds to the file's addresses */
    uintptr_t start, end;                      /* of its segments in memory */
    uintptr_t read_only_from, read_only_until; /* RELRO: protected once the loader has relocated it */
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions; /* of each symbol; may be NULL */
    struct relocations {
        const ElfW(Rela) * list;
        size_t size;
    } of_calls, of_data;
};

/* All that follows is changed only inside dl_iterate_phdr, whose lock keeps other threads out. */
static size_t binding_count;
static struct loader_counts {
    unsigned long long loads, unloads;
} counts_when_wrapped;
static size_t objects_wrapped;
static const char *lazy_names[MAX_BINDINGS]; /* of lazy bindings that ask for no particular version */

static uintptr_t stub_of(const struct binding *binding)
{
    return (uintptr_t)trampoline_stubs + (uintptr_t)(binding - bindings) * STUB_SIZE;
}

static bool is_stub(uintptr_t address)
{
    return address - (uintptr_t)trampoline_stubs < (uintptr_t)MAX_BINDINGS * STUB_SIZE;
}

void slots_rewrap(struct binding *binding)
{
    uintptr_t chosen = *binding->slot;
    if (!is_stub(chosen)) {
        /* Only the first thread sets the target. A later thread may find another tool's wrapper of our stub. */
        if (atomic_exchange(&binding->is_lazy, false))
            binding->target = chosen;
        if (chosen == binding->target)
            atomic_compare_exchange_strong(binding->slot, &chosen, stub_of(binding));
    }
    binding->is_lazy = false;
}

/* Finds or adds a binding; NULL if there is no room. Callers of one function share a binding, so that their pointers to
 * the function stay equal. A lazy slot has a binding of its own. */
static struct binding *binding_for(struct wrapped_name *wrapped, uintptr_t target, _Atomic uintptr_t *lazy_slot)
{
    struct binding *binding = bindings;
    while (binding < bindings + binding_count &&
           !(binding->wrapped == wrapped && binding->slot == lazy_slot && (lazy_slot || binding->target == target)))
        binding++;
    if (binding == bindings + MAX_BINDINGS)
        return NULL;
    binding_count += binding == bindings + binding_count;
    binding->wrapped = wrapped;
    binding->slot = lazy_slot;
    binding->target = target;
    binding->is_lazy = lazy_slot != NULL;
    return binding;
}

/* Has the kernel add 0 to the slot, which fails without a signal if the page is read-only. */
static bool is_writable(_Atomic uintptr_t *slot)
{
    return syscall(SYS_futex, slot, FUTEX_WAKE_OP | FUTEX_PRIVATE_FLAG, 0, 0, slot,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

/* Replaces the slot's value if it is still `old`. A RELRO page is protected again only if it was protected before:
 * another tool may have made it writable, and count on its staying so. */
static void replace_slot(const struct object *object, _Atomic uintptr_t *slot, uintptr_t old, uintptr_t new)
{
    const uintptr_t page_size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -page_size;
    const bool is_protected = page >= (object->read_only_from & -page_size) &&
                              page < (object->read_only_until & -page_size) && !is_writable(slot);
    if (is_protected && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return;
    atomic_compare_exchange_strong(slot, &old, new);
    if (is_protected)
        mprotect((void *)page, page_size, PROT_READ);
}

static void wrap_slot(const struct object *object, const ElfW(Rela) * relocation)
{
    const ElfW(Sym) *symbol = &object->symbols[ELF64_R_SYM(relocation->r_info)];
    struct wrapped_name *wrapped = wrapped_find(object->names + symbol->st_name);
    /* If the object defines the name itself, only BLAS and the like are wrapped: MPI's calls to itself are not the
     * program's. */
    if (!wrapped || (symbol->st_shndx != SHN_UNDEF && (wrapped->kind != WRAPPED_REGION || wrapped->symbol[0] == 'M')))
        return;
    if (wrapped_is_annotation(wrapped->kind) && !annotations_are_wanted())
        return;
    _Atomic uintptr_t *slot = (_Atomic uintptr_t *)(object->base + relocation->r_offset);
    const uintptr_t current = *slot;
    /* A slot is 0 for a weak name that nothing defines. */
    if (current == 0 || is_stub(current))
        return;
    /* An unresolved slot points into its own object, at the code that calls the loader's resolver. */
    const bool is_lazy =
        ELF64_R_TYPE(relocation->r_info) == CALL_SLOT && current >= object->start && current < object->end;
    const struct binding *binding;
    /* dlopen and dlsym must see their true caller, so the trampoline jumps to them, and could not rewrap a lazy slot
     * afterwards. They are therefore reached through the preload's own slots. */
    if (is_lazy && wrapped->kind >= WRAPPED_DLOPEN)
        binding = binding_for(
            wrapped, (uintptr_t)(wrapped->kind == WRAPPED_DLOPEN ? trampoline_to_dlopen : trampoline_to_dlsym), NULL);
    else
        binding = binding_for(wrapped, current, is_lazy ? slot : NULL);
    if (!binding)
        return;
    if (binding->is_lazy && (!object->versions || object->versions[ELF64_R_SYM(relocation->r_info)] <= VER_NDX_GLOBAL))
        lazy_names[binding - bindings] = object->names + symbol->st_name;
    replace_slot(object, slot, current, stub_of(binding));
}

static void wrap_slots(const struct object *object, struct relocations relocations)
{
    for (size_t i = 0; relocations.list && i < relocations.size / sizeof *relocations.list; i++)
        if (ELF64_R_TYPE(relocations.list[i].r_info) == CALL_SLOT ||
            ELF64_R_TYPE(relocations.list[i].r_info) == ADDRESS_SLOT)
            wrap_slot(object, &relocations.list[i]);
}

static void read_dynamic_section(struct object *object, const ElfW(Dyn) * entry)
{
    size_t relative = 0;
    for (; entry->d_tag != DT_NULL; entry++) {
        /* The loader has added the base, unless the section is read-only. */
        const void *address = (const void *)(entry->d_un.d_ptr + (entry->d_un.d_ptr < object->base ? object->base : 0));
        if (entry->d_tag == DT_SYMTAB)
            object->symbols = address;
        else if (entry->d_tag == DT_STRTAB)
            object->names = address;
        else if (entry->d_tag == DT_VERSYM)
            object->versions = address;
        else if (entry->d_tag == DT_JMPREL)
            object->of_calls.list = address;
        else if (entry->d_tag == DT_PLTRELSZ)
            object->of_calls.size = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELA)
            object->of_data.list = address;
        else if (entry->d_tag == DT_RELASZ)
            object->of_data.size = entry->d_un.d_val;
        else if (entry->d_tag == DT_RELACOUNT)
            relative = entry->d_un.d_val;
    }
    /* Skips the relative relocations. They come first, name no symbol, and are most of a large library's. */
    if (object->of_data.list && relative * sizeof *object->of_data.list <= object->of_data.size) {
        object->of_data.list += relative;
        object->of_data.size -= relative * sizeof *object->of_data.list;
    }
}

static void wrap_object(const struct dl_phdr_info *loaded)
{
    struct object object = {.base = loaded->dlpi_addr, .start = UINTPTR_MAX};
    for (const ElfW(Phdr) *segment = loaded->dlpi_phdr; segment < loaded->dlpi_phdr + loaded->dlpi_phnum; segment++) {
        const uintptr_t from = object.base + segment->p_vaddr, until = from + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            object.start = from < object.start ? from : object.start;
            object.end = until > object.end ? until : object.end;
        } else if (segment->p_type == PT_GNU_RELRO) {
            object.read_only_from = from;
            object.read_only_until = until;
        } else if (segment->p_type == PT_DYNAMIC) {
            read_dynamic_section(&object, (const ElfW(Dyn) *)from);
        }
    }
    const bool is_preload = (uintptr_t)bindings >= object.start && (uintptr_t)bindings < object.end;
    if (!is_preload && object.symbols && object.names) {
        wrap_slots(&object, object.of_calls);
        wrap_slots(&object, object.of_data);
    }
}

// NOLINTEND(performance-no-int-to-ptr)

struct scan {
    struct loader_counts counts;
    bool is_needed;
    size_t index;
};

static int note_counts(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    *(struct scan *)context = (struct scan){.counts = {.loads = loaded->dlpi_adds, .unloads = loaded->dlpi_subs},
                                            .is_needed = loaded->dlpi_adds != counts_when_wrapped.loads};
    return 1;
}

/* Wraps the objects past the first `objects_wrapped`. The loader adds to the end of its list, but each unloading can
 * have moved a new object forward by one place. */
static int wrap_if_new(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct scan *scan = context;
    if (scan->index == 0) {
        /* An object that was loaded since note_counts may not be relocated yet, so the scan is left for next time. */
        if (loaded->dlpi_adds != scan->counts.loads)
            return 1;
        objects_wrapped -= min_size(objects_wrapped, loaded->dlpi_subs - counts_when_wrapped.unloads);
        counts_when_wrapped = (struct loader_counts){.loads = loaded->dlpi_adds, .unloads = loaded->dlpi_subs};
    }
    if (scan->index++ == objects_wrapped) {
        wrap_object(loaded);
        objects_wrapped++;
    }
    return 0;
}

void slots_wrap_new(void)
{
    /* Guards against recursion: a tool that wraps dl_iterate_phdr or dladdr may call dlsym inside them. */
    static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));
    if (is_inside || is_stopped)
        return;
    const int error = errno;
    struct scan scan;
    is_inside = true;
    dl_iterate_phdr(note_counts, &scan);
    if (scan.is_needed) {
        /* Another thread may be loading an object that is listed and not yet relocated. dladdr waits for that load. */
        dladdr(NULL, &(Dl_info){0});
        dl_iterate_phdr(wrap_if_new, &scan);
    }
    is_inside = false;
    errno = error;
}

/* While the first call through a lazy slot lasts, other threads' calls through it go unwrapped. So lazy bindings are
 * resolved now where that is safe: objects loaded with the program look names up in the global scope, which only grows,
 * so dlsym gives the loader's choice. */
void slots_wrap_at_start(void)
{
    slots_wrap_new();
    for (size_t i = 0; i < binding_count && !getenv("LD_AUDIT"); i++) {
        const uintptr_t chosen = lazy_names[i] ? (uintptr_t)dlsym(RTLD_DEFAULT, lazy_names[i]) : 0;
        /* An address in the program itself may be a PLT entry, which only leads back to the program's slot. */
        const char *file = chosen ? code_range_of(chosen).file : NULL;
        if (file && *file && atomic_exchange(&bindings[i].is_lazy, false))
            bindings[i].target = chosen;
    }
    dlerror();
}

#else

void slots_wrap_at_start(void)
{
}

void slots_wrap_new(void)
{
}

void slots_rewrap(struct binding *binding)
{
    (void)binding;
}

#endif
