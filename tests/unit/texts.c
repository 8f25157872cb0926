#include "texts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_SHOWN = 4000
};

bool texts_equal(struct text one, struct text other) {
    return one.length == other.length && memcmp(one.bytes, other.bytes, one.length) == 0;
}

size_t text_count(struct text text, const char *wanted) {
    const size_t length = strlen(wanted);
    size_t count = 0;
    for (size_t at = 0; at + length <= text.length; at++) {
        count += text.bytes[at] == wanted[0] && memcmp(text.bytes + at, wanted, length) == 0;
    }
    return count;
}

void text_show(const char *label, struct text text) {
    fprintf(stderr, "%s (%zu bytes):\n", label, text.length);
    for (size_t i = 0; i < text.length && i < MAX_SHOWN; i++) {
        const unsigned char byte = (unsigned char)text.bytes[i];
        if (byte == '\n') {
            fputs("\\n\n", stderr);
        } else if (byte < ' ' || byte > '~') {
            fprintf(stderr, "\\%03o", byte);
        } else {
            fputc(byte, stderr);
        }
    }
    fputc('\n', stderr);
}

const char *buffer_string(struct buffer *buffer) {
    if (!buffer_reserve(buffer, 1)) {
        abort();
    }
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

bool buffers_equal(const struct buffer *one, const struct buffer *other) {
    return texts_equal(buffer_text(one), buffer_text(other));
}

void buffer_repeat(struct buffer *buffer, const char *string, size_t times) {
    const struct text text = text_of(string);
    for (size_t i = 0; i < times; i++) {
        buffer_append(buffer, text);
    }
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
    char *printed = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&printed, format, arguments);
    va_end(arguments);
    if (length < 0) {
        abort();
    }
    buffer_append(buffer, (struct text){printed, (size_t)length});
    free(printed);
}
