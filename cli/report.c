#include "cli/report.h"

#include "cli/printable.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

bool wants_colour(FILE *file) {
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return (no_colour == NULL || *no_colour == '\0') &&
           (terminal == NULL || strcmp(terminal, "dumb") != 0) && isatty(fileno(file));
}

const char *colour_code(bool wanted, enum colour colour) {
    static const char *const codes[] = {
        [COLOUR_BOLD] = "\033[1m",     [COLOUR_FAINT] = "\033[2m",     [COLOUR_RED] = "\033[1;31m",
        [COLOUR_GREEN] = "\033[1;32m", [COLOUR_YELLOW] = "\033[1;33m", [COLOUR_NONE] = "\033[0m",
    };
    return wanted ? codes[colour] : "";
}

// Messages quote names and patterns, and those must not drive the terminal.
__attribute__((format(printf, 1, 0))) static void end_message(const char *format,
                                                              va_list arguments) {
    char *message = NULL;
    if (vasprintf(&message, format, arguments) >= 0) {
        printable_write(stderr, text_of(message));
        free(message);
    }
    fputc('\n', stderr);
}

static void begin_message(const char *source, unsigned line, bool is_error) {
    const bool colours = wants_colour(stderr);
    fflush(stdout);
    fputs(colour_code(colours, COLOUR_BOLD), stderr);
    printable_write(stderr, text_of(source));
    if (line > 0) {
        fprintf(stderr, ":%u", line);
    }
    fprintf(stderr, ": %s%s:%s ", colour_code(colours, is_error ? COLOUR_RED : COLOUR_YELLOW),
            is_error ? "error" : "warning", colour_code(colours, COLOUR_NONE));
}

static void quote(unsigned line, struct text text) {
    if (line > 0) {
        fprintf(stderr, "%5u | ", line);
    } else {
        fputs("      | ", stderr);
    }
    printable_write_line(stderr, text);
}

void report_error(const char *format, ...) {
    begin_message("quiet", 0, true);
    va_list arguments;
    va_start(arguments, format);
    end_message(format, arguments);
    va_end(arguments);
}

void report_warning(const char *format, ...) {
    begin_message("quiet", 0, false);
    va_list arguments;
    va_start(arguments, format);
    end_message(format, arguments);
    va_end(arguments);
}

void report_note(const char *format, ...) {
    fputs("quiet: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    end_message(format, arguments);
    va_end(arguments);
}

static void report_at_line(const struct load_error *load_error, bool is_error) {
    begin_message(load_error->file, load_error->line, is_error);
    printable_write(stderr, text_of(load_error->message));
    fputc('\n', stderr);
    if (load_error->source.length > 0) {
        quote(load_error->line, load_error->source);
    }
}

void report_load_error(void *context, const struct load_error *load_error) {
    (void)context;
    report_at_line(load_error, true);
}

void report_advice(const struct load_error *advice) {
    report_at_line(advice, false);
}

void report_on_rule(const struct rule *rule, bool is_error, const char *offending,
                    const char *format, ...) {
    begin_message(rule->file, rule->line, is_error);
    va_list arguments;
    va_start(arguments, format);
    end_message(format, arguments);
    va_end(arguments);
    if (offending != NULL) {
        quote(0, text_of(offending));
    }
}

void exit_out_of_memory(void) {
    fputs("quiet: out of memory\n", stderr);
    exit(EXIT_NOT_STARTED);
}
