// Messages that libc prints. It writes those of perror, err, warn and error in pieces, which must
// not be taken for prompts.
#include "hooks/draft.h"
#include "hooks/export.h"
#include "output/barrier.h"
#include "output/libc_print.h"

// <error.h> would define error() inline.
extern unsigned int error_message_count;

// Libraries have functions and variables of their own called err, warn or error. A preloaded name
// would take their place. Exported under libc's version, and not as the default one, these are
// found only by code that was linked against libc's.
__asm__(".symver hook_warn, warn@" LIBC_BASE ", remove");
__asm__(".symver hook_warnx, warnx@" LIBC_BASE ", remove");
__asm__(".symver hook_vwarn, vwarn@" LIBC_BASE ", remove");
__asm__(".symver hook_vwarnx, vwarnx@" LIBC_BASE ", remove");
__asm__(".symver hook_err, err@" LIBC_BASE ", remove");
__asm__(".symver hook_errx, errx@" LIBC_BASE ", remove");
__asm__(".symver hook_verr, verr@" LIBC_BASE ", remove");
__asm__(".symver hook_verrx, verrx@" LIBC_BASE ", remove");
__asm__(".symver hook_error, error@" LIBC_BASE ", remove");
__asm__(".symver hook_error_at_line, error_at_line@" LIBC_BASE ", remove");

void perror(const char *prefix) {
    struct libc_print print;
    libc_print_begin(&print, stderr, LIBC_PRINTS_PERROR);
    real()->perror(prefix);
    libc_print_end(&print);
}

void psignal(int signal, const char *prefix) {
    struct libc_print print;
    libc_print_begin(&print, stderr, LIBC_PRINTS_MESSAGE);
    real()->psignal(signal, prefix);
    libc_print_end(&print);
}

static void print_warning(bool with_reason, const char *format, va_list arguments) {
    struct libc_print print;
    libc_print_begin(&print, stderr, LIBC_PRINTS_MESSAGE);
    (with_reason ? real()->vwarn : real()->vwarnx)(format, arguments);
    libc_print_end(&print);
}

void hook_vwarn(const char *format, va_list arguments) {
    print_warning(true, format, arguments);
}

void hook_vwarnx(const char *format, va_list arguments) {
    print_warning(false, format, arguments);
}

void hook_verr(int status, const char *format, va_list arguments) {
    print_warning(true, format, arguments);
    exit(status);
}

void hook_verrx(int status, const char *format, va_list arguments) {
    print_warning(false, format, arguments);
    exit(status);
}

void hook_warn(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_warning(true, format, arguments);
    va_end(arguments);
}

void hook_warnx(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_warning(false, format, arguments);
    va_end(arguments);
}

void hook_err(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_warning(true, format, arguments);
    va_end(arguments);
    exit(status);
}

void hook_errx(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_warning(false, format, arguments);
    va_end(arguments);
    exit(status);
}

struct location {
    const char *file;
    unsigned line;
};

// libc has no form of error() that takes a va_list. It does not exit for a message that
// error_one_per_line has left out.
static void print_error(int status, int number, const struct location *location, const char *format,
                        va_list arguments) {
    struct draft draft;
    draft_begin(&draft);
    draft_add_formatted(&draft, NOT_FORTIFIED, format, arguments);
    const struct text text = draft.failed ? text_of(format) : draft_text(&draft);
    const unsigned earlier_count = error_message_count;
    struct libc_print print;
    libc_print_begin(&print, stderr, LIBC_PRINTS_MESSAGE);
    if (location == NULL) {
        real()->error(0, number, "%.*s", (int)text.length, text.bytes);
    } else {
        real()->error_at_line(0, number, location->file, location->line, "%.*s", (int)text.length,
                              text.bytes);
    }
    libc_print_end(&print);
    draft_end(&draft);
    if (status != 0 && (location == NULL || error_message_count != earlier_count)) {
        exit(status);
    }
}

void hook_error(int status, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error(status, number, NULL, format, arguments);
    va_end(arguments);
}

void hook_error_at_line(int status, int number, const char *file, unsigned line, const char *format,
                        ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error(status, number, &(struct location){file, line}, format, arguments);
    va_end(arguments);
}

// With LOG_PERROR, libc writes a copy to stderr.
void syslog(int priority, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    barrier_bypass(STDERR_FILENO);
    real()->vsyslog(priority, format, arguments);
    va_end(arguments);
}

void __syslog_chk(int priority, int flag, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    barrier_bypass(STDERR_FILENO);
    real()->__vsyslog_chk(priority, flag, format, arguments);
    va_end(arguments);
}
