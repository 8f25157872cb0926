// perror, err, warn and error. Inside libc they print without passing any other hook.
#include "hooks/draft.h"
#include "hooks/export.h"
#include "streams/barriers.h"
#include "streams/buffered.h"
#include "streams/raw.h"
#include "streams/startup.h"

#include <errno.h>
#include <string.h>

// <error.h> would define error() inline.
extern void (*error_print_progname)(void);
extern unsigned int error_message_count;
extern int error_one_per_line;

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

static void add_reason(struct draft *draft, int number) {
    char storage[128];
    draft_add(draft, strerror_r(number, storage, sizeof storage));
}

__attribute__((format(printf, 2, 3))) static void print_by_libc(bool wide, const char *format,
                                                                ...) {
    va_list arguments;
    va_start(arguments, format);
    if (wide) {
        real()->vfwprintf(stderr, L"%.*s", arguments);
    } else {
        real()->vfprintf(stderr, format, arguments);
    }
    va_end(arguments);
}

// Like libc's messages, this suits a stream of either orientation.
static void print(struct draft *draft) {
    if (is_watched_file(stderr)) {
        buffered_write_any(stderr, draft_text(draft));
    } else {
        print_by_libc(real()->fwide(stderr, 0) > 0, "%.*s", (int)draft->length, draft->bytes);
    }
    draft_end(draft);
}

static void print_with_prefix(const char *prefix, const char *reason) {
    struct draft draft;
    draft_begin(&draft);
    if (prefix != NULL && *prefix != '\0') {
        draft_add(&draft, prefix);
        draft_add(&draft, ": ");
    }
    draft_add(&draft, reason);
    draft_add(&draft, "\n");
    // perror must leave a stream without an orientation.
    if (stderr->_mode == 0) {
        raw_write_all(stderr->_fileno, draft_text(&draft));
        draft_end(&draft);
    } else {
        print(&draft);
    }
}

void perror(const char *prefix) {
    if (!is_watched_file(stderr)) {
        real()->perror(prefix);
        return;
    }
    char storage[128];
    print_with_prefix(prefix, strerror_r(errno, storage, sizeof storage));
}

void psignal(int signal, const char *prefix) {
    if (!is_watched_file(stderr) || sigdescr_np(signal) == NULL) {
        barrier_bypass(STDERR_FILENO);
        real()->psignal(signal, prefix);
        return;
    }
    print_with_prefix(prefix, strsignal(signal));
}

void psiginfo(const siginfo_t *details, const char *prefix) {
    barrier_bypass(STDERR_FILENO);
    real()->psiginfo(details, prefix);
}

static void print_warning(bool with_reason, const char *format, va_list arguments) {
    const int number = errno;
    struct draft draft;
    draft_begin(&draft);
    if (is_watched_file(stderr)) {
        draft_add(&draft, program_invocation_short_name);
        draft_add(&draft, ": ");
        if (format != NULL) {
            draft_add_formatted(&draft, NOT_FORTIFIED, format, arguments);
            draft_add(&draft, with_reason ? ": " : "");
        }
        if (with_reason) {
            add_reason(&draft, number);
        }
        draft_add(&draft, "\n");
    }
    if (draft.length > 0 && !draft.failed) {
        print(&draft);
        return;
    }
    draft_end(&draft);
    barrier_bypass(STDERR_FILENO);
    errno = number;
    (with_reason ? real()->vwarn : real()->vwarnx)(format, arguments);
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

// libc has no form of error() that takes a va_list, so it is done here even when stderr is not
// watched. `place` stands between the program's name and the message.
static void print_error(int status, int number, const char *const place[3], const char *format,
                        va_list arguments) {
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    buffered_flush(stdout);
    struct draft draft;
    draft_begin(&draft);
    if (error_print_progname != NULL) {
        error_print_progname();
    } else {
        draft_add(&draft, program_invocation_name);
        draft_add(&draft, place[0]);
    }
    draft_add(&draft, place[1]);
    draft_add(&draft, place[2]);
    draft_add_formatted(&draft, NOT_FORTIFIED, format, arguments);
    if (draft.failed) {
        print(&draft);
        barrier_bypass(STDERR_FILENO);
        real()->vfprintf(stderr, format, arguments);
        draft_begin(&draft);
    }
    if (number != 0) {
        draft_add(&draft, ": ");
        add_reason(&draft, number);
    }
    draft_add(&draft, "\n");
    error_message_count++;
    print(&draft);
    buffered_flush(stderr);
    if (status != 0) {
        exit(status);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

void hook_error(int status, int number, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error(status, number, (const char *const[]){": ", "", ""}, format, arguments);
    va_end(arguments);
}

static bool repeats_previous_place(const char *file, unsigned line) {
    static const char *previous_file;
    static unsigned previous_line;
    const bool same_file = file == previous_file ||
                           (file != NULL && previous_file != NULL && !strcmp(file, previous_file));
    const bool repeats = same_file && line == previous_line;
    previous_file = file;
    previous_line = line;
    return repeats;
}

void hook_error_at_line(int status, int number, const char *file, unsigned line, const char *format,
                        ...) {
    if (error_one_per_line != 0 && repeats_previous_place(file, line)) {
        return;
    }
    char line_text[16] = " ";
    if (file != NULL) {
        snprintf(line_text, sizeof line_text, ":%u: ", line);
    }
    va_list arguments;
    va_start(arguments, format);
    print_error(status, number, (const char *const[]){":", file != NULL ? file : "", line_text},
                format, arguments);
    va_end(arguments);
}
