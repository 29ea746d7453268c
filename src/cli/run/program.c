#include "cli/run/program.h"

#include "common/base/executable.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* Reads item `index` of an array of `size`-byte items that starts at the file offset `table`. */
static bool read_at(int fd, void *out, size_t size, uint64_t table, uint64_t index)
{
    return pread(fd, out, size, (off_t)(table + index * size)) == (ssize_t)size;
}

static bool has_loader(int fd, const Elf64_Ehdr *header)
{
    Elf64_Phdr segment;
    for (unsigned i = 0; i < header->e_phnum && read_at(fd, &segment, sizeof segment, header->e_phoff, i); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static bool needs_mpi_init(int fd, const Elf64_Ehdr *header)
{
    Elf64_Shdr symbols = {0}, names;
    for (unsigned i = 0; symbols.sh_type != SHT_DYNSYM; i++)
        if (i == header->e_shnum || !read_at(fd, &symbols, sizeof symbols, header->e_shoff, i))
            return false;
    if (!read_at(fd, &names, sizeof names, header->e_shoff, symbols.sh_link))
        return false;
    Elf64_Sym symbol;
    for (uint64_t i = 0;
         i < symbols.sh_size / sizeof symbol && read_at(fd, &symbol, sizeof symbol, symbols.sh_offset, i); i++) {
        /* Nine letters tell MPI_Init, MPI_Init_thread and Fortran's mpi_init_ from MPI_Initialized. */
        char name[sizeof "mpi_initi"] = "";
        if (symbol.st_shndx == SHN_UNDEF && read_at(fd, name, sizeof name - 1, names.sh_offset + symbol.st_name, 0) &&
            (strcmp(name, "MPI_Init") == 0 || strcasecmp(name, "mpi_init_") == 0))
            return true;
    }
    return false;
}

static bool lacks_interpreter(int fd)
{
    char line[256] = "";
    if (pread(fd, line, sizeof line - 1, 0) < 2 || strncmp(line, "#!", 2) != 0)
        return false;
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    interpreter[strcspn(interpreter, " \t\n")] = '\0';
    return *interpreter && !executable_exists(interpreter);
}

static enum program_kind elf_kind(int fd, const Elf64_Ehdr *header)
{
    if (!has_loader(fd, header))
        return PROGRAM_STATIC;
    return needs_mpi_init(fd, header) ? PROGRAM_MPI : PROGRAM_OTHER;
}

enum program_kind program_kind(const char *name)
{
    char path[PATH_MAX];
    if (!executable_find(name, path))
        return PROGRAM_MISSING;
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    enum program_kind kind = PROGRAM_OTHER;
    if (lacks_interpreter(fd))
        kind = PROGRAM_BROKEN;
    else if (read_at(fd, &header, sizeof header, 0, 0) && !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
             header.e_ident[EI_CLASS] == ELFCLASS64)
        kind = elf_kind(fd, &header);
    if (fd >= 0)
        close(fd);
    return kind;
}
