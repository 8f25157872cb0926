#include "base/plain_format.h"
#include "hooks/draft.h"
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/descriptor.h"
#include "output/startup.h"
#include "output/stdio.h"

static int real_print(FILE *file, int fortify, const char *format, va_list arguments) {
    return fortify == NOT_FORTIFIED ? real()->vfprintf(file, format, arguments)
                                    : real()->__vfprintf_chk(file, fortify, format, arguments);
}

static int real_print_to_descriptor(int fd, int fortify, const char *format, va_list arguments) {
    return fortify == NOT_FORTIFIED ? real()->vdprintf(fd, format, arguments)
                                    : real()->__vdprintf_chk(fd, fortify, format, arguments);
}

// Not inlined, so that a FILE that is not watched does not pay for the draft.
__attribute__((noinline)) static int print_watched(FILE *file, int fortify, const char *format,
                                                   va_list arguments, uintptr_t from) {
    struct draft draft;
    draft_begin(&draft);
    draft_add_formatted(&draft, fortify, format, arguments);
    int length = -1;
    if (draft.failed) {
        length = real_print(file, fortify, format, arguments);
    } else if (stdio_write(file, draft_text(&draft), from, LOCKING) == draft.length) {
        length = (int)draft.length;
    }
    draft_end(&draft);
    return length;
}

static int print_to_file(FILE *file, int fortify, const char *format, va_list arguments,
                         uintptr_t from) {
    return is_watched_file(file) ? print_watched(file, fortify, format, arguments, from)
                                 : real_print(file, fortify, format, arguments);
}

static int print_to_descriptor(int fd, int fortify, const char *format, va_list arguments,
                               uintptr_t from) {
    if (!is_watched(fd)) {
        barrier_bypass(fd);
        return real_print_to_descriptor(fd, fortify, format, arguments);
    }
    struct draft draft;
    draft_begin(&draft);
    draft_add_formatted(&draft, fortify, format, arguments);
    int length = -1;
    if (draft.failed) {
        barrier_bypass(fd);
        length = real_print_to_descriptor(fd, fortify, format, arguments);
    } else if (descriptor_write_all(fd, draft_text(&draft), from)) {
        length = (int)draft.length;
    }
    draft_end(&draft);
    return length;
}

int printf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_file(stdout, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int vprintf(const char *format, va_list arguments) {
    return print_to_file(stdout, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
}

int __printf_chk(int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_file(stdout, flag, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int __vprintf_chk(int flag, const char *format, va_list arguments) {
    return print_to_file(stdout, flag, format, arguments, RETURN_ADDRESS);
}

int fprintf(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_file(file, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int vfprintf(FILE *file, const char *format, va_list arguments) {
    return print_to_file(file, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
}

int __fprintf_chk(FILE *file, int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_file(file, flag, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int __vfprintf_chk(FILE *file, int flag, const char *format, va_list arguments) {
    return print_to_file(file, flag, format, arguments, RETURN_ADDRESS);
}

int dprintf(int fd, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_descriptor(fd, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int vdprintf(int fd, const char *format, va_list arguments) {
    return print_to_descriptor(fd, NOT_FORTIFIED, format, arguments, RETURN_ADDRESS);
}

int __dprintf_chk(int fd, int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = print_to_descriptor(fd, flag, format, arguments, RETURN_ADDRESS);
    va_end(arguments);
    return length;
}

int __vdprintf_chk(int fd, int flag, const char *format, va_list arguments) {
    return print_to_descriptor(fd, flag, format, arguments, RETURN_ADDRESS);
}

int register_printf_specifier(int letter, printf_function *print,
                              printf_arginfo_size_function *describe) {
    plain_format_note_redefined(letter);
    return real()->register_printf_specifier(letter, print, describe);
}

// In libc, too, this is the same function under an older type.
int register_printf_function(int letter, printf_function *print,
                             printf_arginfo_function *describe) {
    return register_printf_specifier(letter, print,
                                     (printf_arginfo_size_function *)(void (*)(void))describe);
}
