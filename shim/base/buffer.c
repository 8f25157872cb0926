#include "base/buffer.h"

#include "base/decimal.h"
#include "base/memory.h"
#include "base/signals.h"

#include <limits.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    FIRST_CAPACITY = 240,
    KEPT_CAPACITY = 1024,
    COPIED_CAPACITY = 60 * 1024
};

// A signal handler may jump away at any point, and the buffer must still be usable afterwards.
// So the old bytes are freed last, and a mapping is moved only while signals wait.
static bool grow_by_copying(struct buffer *buffer, size_t capacity) {
    char *old = buffer->bytes;
    char *larger = memory_allocate(capacity);
    if (larger == NULL) {
        return false;
    }
    memcpy(larger, buffer_text(buffer).bytes, buffer->length);
    atomic_signal_fence(memory_order_seq_cst);
    buffer->bytes = larger;
    atomic_signal_fence(memory_order_seq_cst);
    buffer->capacity = memory_capacity(larger);
    memory_free(old);
    return true;
}

static bool grow_by_remapping(struct buffer *buffer, size_t capacity) {
    sigset_t previous;
    signals_block_all(&previous);
    char *larger = memory_resize(buffer->bytes, capacity);
    if (larger != NULL) {
        buffer->bytes = larger;
        buffer->capacity = memory_capacity(larger);
    }
    signals_restore(&previous);
    return larger != NULL;
}

__attribute__((noinline)) static bool grow(struct buffer *buffer, size_t extra) {
    if (extra > PTRDIFF_MAX / 2) {
        return false;
    }
    const size_t needed = buffer->length + extra;
    const size_t generous = buffer->capacity == 0 ? FIRST_CAPACITY : buffer->capacity / 2 * 3;
    const size_t capacity = needed > generous ? needed : generous;
    return buffer->capacity <= COPIED_CAPACITY ? grow_by_copying(buffer, capacity)
                                               : grow_by_remapping(buffer, capacity);
}

bool buffer_reserve(struct buffer *buffer, size_t extra) {
    if (extra <= buffer->capacity - buffer->length || grow(buffer, extra)) {
        return true;
    }
    buffer->failed = true;
    return false;
}

bool buffer_append(struct buffer *buffer, struct text text) {
    if (text.length == 0) {
        return true;
    }
    if (!buffer_reserve(buffer, text.length)) {
        return false;
    }
    memcpy(buffer->bytes + buffer->length, text.bytes, text.length);
    atomic_signal_fence(memory_order_seq_cst);
    buffer->length += text.length;
    return true;
}

bool buffer_append_string(struct buffer *buffer, const char *string) {
    return buffer_append(buffer, text_of(string));
}

bool buffer_append_byte(struct buffer *buffer, char byte) {
    return buffer_append(buffer, (struct text){&byte, 1});
}

bool buffer_append_number(struct buffer *buffer, uint64_t number) {
    char digits[MAX_DECIMAL_DIGITS];
    const size_t length = decimal_length(number);
    decimal_put_before(digits + length, number);
    return buffer_append(buffer, (struct text){digits, length});
}

bool buffer_append_working_folder(struct buffer *buffer) {
    char *folder = buffer_reserve(buffer, PATH_MAX) ? buffer->bytes + buffer->length : NULL;
    if (folder == NULL || getcwd(folder, PATH_MAX) == NULL) {
        return false;
    }
    buffer->length += strlen(folder);
    return buffer_append_byte(buffer, '/');
}

void buffer_remove_front(struct buffer *buffer, size_t count) {
    if (count > 0) {
        memmove(buffer->bytes, buffer->bytes + count, buffer->length - count);
        buffer->length -= count;
    }
}

void buffer_clear(struct buffer *buffer) {
    buffer->length = 0;
    buffer->failed = false;
}

void buffer_trim(struct buffer *buffer) {
    buffer_clear(buffer);
    if (buffer->capacity > KEPT_CAPACITY) {
        buffer_free(buffer);
    }
}

void buffer_free(struct buffer *buffer) {
    char *old = buffer->bytes;
    buffer_clear(buffer);
    atomic_signal_fence(memory_order_seq_cst);
    buffer->capacity = 0;
    atomic_signal_fence(memory_order_seq_cst);
    buffer->bytes = NULL;
    memory_free(old);
}
