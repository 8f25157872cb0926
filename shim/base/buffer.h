// Growable bytes. All zeros is an empty buffer.
#pragma once

#include "base/text.h"

#include <stdint.h>

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed; // an append ran out of memory; lets a writer check once, at its end
};

// Makes room for `extra` more bytes.
bool buffer_reserve(struct buffer *buffer, size_t extra);

// Appends all or nothing.
bool buffer_append(struct buffer *buffer, struct text text);
bool buffer_append_string(struct buffer *buffer, const char *string);
bool buffer_append_byte(struct buffer *buffer, char byte);
bool buffer_append_number(struct buffer *buffer, uint64_t number);
// Appends the current directory and a '/'.
bool buffer_append_working_folder(struct buffer *buffer);

void buffer_remove_front(struct buffer *buffer, size_t count);
void buffer_clear(struct buffer *buffer);
// Clears the buffer, and frees its memory if a long message has grown it.
void buffer_trim(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

static inline struct text buffer_text(const struct buffer *buffer) {
    return (struct text){buffer->bytes != NULL ? buffer->bytes : "", buffer->length};
}
