#include "base/program.h"

#include "base/environment.h"
#include "base/kernel.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

// The linker defines this as the header of the object that refers to it.
extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool is_executable_in(struct text folder, const char *command, char *path) {
    const size_t length = strlen(command);
    if (folder.length + 1 + length >= PATH_MAX) {
        return false;
    }
    char *end = mempcpy(path, folder.bytes, folder.length);
    if (folder.length > 0) {
        *end++ = '/';
    }
    memcpy(end, command, length + 1);
    return is_executable(path);
}

bool program_find(const char *command, char *path) {
    if (strchr(command, '/') != NULL) {
        return is_executable_in(text_of(""), command, path);
    }
    char *const *variable = environment_slot("PATH");
    const char *folders = variable != NULL ? *variable + strlen("PATH=") : "/bin:/usr/bin";
    for (;; folders++) {
        const struct text folder = {folders, strcspn(folders, ":")};
        const bool found = is_executable_in(folder, command, path);
        folders += folder.length;
        if (found || *folders == '\0') {
            return found;
        }
    }
}

static int open_for_reading(int folder, const char *path) {
    return (int)kernel_syscall(SYS_openat, folder, path,
                               O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool read_at(int fd, void *out, size_t size, Elf64_Off offset) {
    return kernel_syscall(SYS_pread64, fd, out, size, offset) == (long)size;
}

static void read_string(int fd, char *string, size_t size, Elf64_Off offset) {
    memset(string, 0, size);
    read_at(fd, string, size - 1, offset);
}

static enum program_kind kind_of_loader(int fd, const Elf64_Phdr *segment) {
    // Only the end of its path matters.
    char end[64];
    const size_t skipped = segment->p_filesz > sizeof end ? segment->p_filesz - sizeof end : 0;
    read_string(fd, end, sizeof end, segment->p_offset + skipped);
    const struct text name = text_of(basename(end));
    if (text_starts_with(name, "ld-musl")) {
        return PROGRAM_MUSL;
    }
    return text_starts_with(name, "ld-linux") ? PROGRAM_GLIBC : PROGRAM_UNKNOWN;
}

static enum program_kind kind_of_elf(int fd, const Elf64_Ehdr *header) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != __ehdr_start.e_machine) {
        return PROGRAM_OTHER_ARCHITECTURE;
    }
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (!read_at(fd, &segment, sizeof segment, header->e_phoff + i * sizeof segment)) {
            return PROGRAM_UNKNOWN;
        }
        if (segment.p_type == PT_INTERP) {
            return kind_of_loader(fd, &segment);
        }
    }
    return PROGRAM_STATIC;
}

static void split_first_line(struct program *program) {
    char *line = program->head + strlen("#!");
    line[strcspn(line, "\n")] = '\0';
    program->interpreter = line + strspn(line, " \t");
    program->arguments = program->interpreter + strcspn(program->interpreter, " \t");
    if (*program->arguments != '\0') {
        *program->arguments++ = '\0';
    }
}

void program_identify(int folder, const char *path, struct program *program) {
    // Merely opening a device or a FIFO has effects.
    struct stat status;
    const bool is_file = fstatat(folder, path, &status, 0) == 0 && S_ISREG(status.st_mode);
    const int fd = is_file ? open_for_reading(folder, path) : -1;
    // Only now, as `path` may be the interpreter that `program` named.
    *program = (struct program){.sets_id = is_file && (status.st_mode & (S_ISUID | S_ISGID)) != 0};
    if (fd < 0) {
        return;
    }
    read_string(fd, program->head, sizeof program->head, 0);
    if (text_starts_with(text_of(program->head), "#!")) {
        program->kind = PROGRAM_SCRIPT;
        split_first_line(program);
    } else if (text_starts_with(text_of(program->head), ELFMAG)) {
        program->kind = kind_of_elf(fd, &program->header);
    }
    kernel_close(fd);
}

static bool read_section(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
    return read_at(fd, section, sizeof *section, header->e_shoff + index * sizeof *section);
}

bool program_has_section(const char *path, const struct program *program, const char *name) {
    const Elf64_Ehdr *header = &program->header;
    const int fd = open_for_reading(AT_FDCWD, path);
    if (fd < 0) {
        return false;
    }
    Elf64_Shdr names;
    Elf64_Shdr section;
    bool found = false;
    const size_t count = read_section(fd, header, header->e_shstrndx, &names) ? header->e_shnum : 0;
    for (size_t i = 0; i < count && !found && read_section(fd, header, i, &section); i++) {
        char candidate[32];
        read_string(fd, candidate, sizeof candidate, names.sh_offset + section.sh_name);
        found = strcmp(candidate, name) == 0;
    }
    kernel_close(fd);
    return found;
}
