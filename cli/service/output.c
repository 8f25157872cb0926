#include "cli/service/output.h"

#include "base/kernel.h"
#include "cli/report.h"
#include "engine/json.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static ssize_t write_directly(void *unused, const char *bytes, size_t size) {
    (void)unused;
    const size_t written = kernel_write_with_timeout(STDOUT_FILENO, (struct text){bytes, size}, -1);
    if (written < size && errno == EPIPE) {
        raise(SIGPIPE); // so that `quiet tail api | head` ends without a message
    }
    return (ssize_t)written;
}

bool use_unfiltered_stdout(void) {
    const bool colours = wants_colour(stdout);
    FILE *direct = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_directly});
    require_memory(direct != NULL);
    stdout = direct;
    return colours;
}

const char *format_time(int64_t wall_ms) {
    static const int64_t YEAR_10000_MS = 253402300800000;
    static char text[32];
    wall_ms = wall_ms > 0 && wall_ms < YEAR_10000_MS ? wall_ms : 0;
    const size_t length = strftime(text, sizeof text, "%FT%T", gmtime(&(time_t){wall_ms / 1000}));
    snprintf(text + length, sizeof text - length, ".%03dZ", (int)(wall_ms % 1000));
    return text;
}

static bool is_first_member;

void json_begin(void) {
    putchar('{');
    is_first_member = true;
}

void json_key(const char *key) {
    printf("%s\"%s\": ", is_first_member ? "" : ", ", key);
    is_first_member = false;
}

void json_number(const char *key, uint64_t value) {
    json_key(key);
    printf("%" PRIu64, value);
}

void json_bool(const char *key, bool value) {
    json_key(key);
    fputs(value ? "true" : "false", stdout);
}

static void print_quoted(const char *string) {
    struct buffer escaped = {0};
    json_append_escaped(&escaped, text_of(string));
    require_memory(!escaped.failed);
    printf("\"%.*s\"", (int)escaped.length, buffer_text(&escaped).bytes);
    buffer_free(&escaped);
}

void json_string(const char *key, const char *value) {
    json_key(key);
    if (value != NULL && *value != '\0') {
        print_quoted(value);
    } else {
        fputs("null", stdout);
    }
}

void json_strings(const char *key, struct string_list values) {
    json_key(key);
    putchar('[');
    for (size_t i = 0; i < values.count; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_quoted(values.items[i]);
    }
    putchar(']');
}

void json_end(void) {
    putchar('}');
}
