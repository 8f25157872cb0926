// Sends `<PRIORITY>TAG[PID]: TEXT` without syslog(), whose openlog() state is the application's.
// There is no timestamp, so the daemon adds its own. The format would need local time, and
// localtime() takes a lock, allocates, and fixes the application's time zone.
#include "base/utf8.h"
#include "sinks/log_socket.h"

#include <errno.h>
#include <syslog.h>
#include <unistd.h>

// rsyslog cuts a record at 8,096 bytes, counted after it has escaped control characters.
enum {
    MAX_TAG_BYTES = 128,
    MAX_PART_BYTES = 7800,
    ESCAPE_BYTES = 4,
    MAX_CONTINUATION_BYTES = 3 // of a character in UTF-8
};

// A space, colon or bracket in the program's name would end the tag early.
static void append_tag(struct buffer *out, const char *program) {
    const char *tag = *program != '\0' ? program : "quiet";
    for (const char *at = tag; *at != '\0' && at < tag + MAX_TAG_BYTES; at++) {
        const bool ends_tag = (unsigned char)*at <= ' ' || *at == ':' || *at == '[';
        buffer_append(out, ends_tag ? text_of("_") : (struct text){at, 1});
    }
}

static void append_header(struct buffer *out, const char *program, enum level level) {
    buffer_append_byte(out, '<');
    buffer_append_number(out, LOG_USER | log_socket_severity(level));
    buffer_append_byte(out, '>');
    append_tag(out, program);
    buffer_append_byte(out, '[');
    buffer_append_number(out, (uint64_t)getpid());
    buffer_append_string(out, "]: ");
}

static void append_part_mark(struct buffer *out, size_t number, size_t count) {
    buffer_append_string(out, "[part ");
    buffer_append_number(out, number);
    buffer_append_byte(out, '/');
    buffer_append_number(out, count);
    buffer_append_string(out, "] ");
}

// What would end the record early is spelt as rsyslog spells it.
static void append_part(struct buffer *out, struct text part, bool is_stream) {
    for (size_t i = 0; i < part.length; i++) {
        if (part.bytes[i] == '\0') {
            buffer_append_string(out, "#000");
        } else if (part.bytes[i] == '\n' && is_stream) {
            buffer_append_string(out, "#012");
        } else {
            buffer_append_byte(out, part.bytes[i]);
        }
    }
}

static struct text next_part(struct text *rest) {
    size_t length = 0;
    for (size_t escaped = 0; length < rest->length && escaped < MAX_PART_BYTES; length++) {
        escaped += (unsigned char)rest->bytes[length] < ' ' ? ESCAPE_BYTES : 1;
    }
    for (int i = 0; i < MAX_CONTINUATION_BYTES && length < rest->length; i++) {
        length += utf8_continues(rest->bytes[length]);
    }
    const struct text part = text_slice(*rest, 0, length);
    *rest = text_from(*rest, length);
    return part;
}

static size_t count_parts(struct text rest) {
    size_t count = 0;
    do {
        next_part(&rest);
        count++;
    } while (rest.length > 0);
    return count;
}

int syslog_send(struct sink *sink, const struct message *message) {
    struct text rest = log_socket_payload(message);
    const size_t count = count_parts(rest);
    int error = log_socket_connect(sink);
    for (size_t number = 1; error == 0 && number <= count; number++) {
        struct buffer *out = &sink->scratch;
        buffer_clear(out);
        append_header(out, sink->program, message->level);
        if (count > 1) {
            append_part_mark(out, number, count);
        }
        append_part(out, next_part(&rest), sink->is_stream);
        error = out->failed ? ENOMEM : log_socket_send(sink, buffer_text(out), -1);
    }
    return error;
}
