#include "hooks/draft.h"

#include "base/memory.h"
#include "base/plain_format.h"
#include "libc/real.h"

#include <errno.h>

// One call that prints more than this passes unfiltered, and libc writes it in bounded memory.
enum {
    MAX_BYTES = 16 * 1024 * 1024
};

void draft_begin(struct draft *draft) {
    draft->bytes = draft->on_stack;
    draft->length = 0;
    draft->capacity = sizeof draft->on_stack;
    draft->failed = false;
}

void draft_end(struct draft *draft) {
    if (draft->bytes != draft->on_stack) {
        const int saved_errno = errno;
        memory_free(draft->bytes);
        errno = saved_errno;
    }
}

__attribute__((noinline)) static bool grow(struct draft *draft, size_t extra) {
    const int saved_errno = errno;
    char *larger = extra <= MAX_BYTES ? memory_allocate(draft->length + extra + 1) : NULL;
    errno = saved_errno;
    if (larger == NULL) {
        draft->failed = true;
        return false;
    }
    memcpy(larger, draft->bytes, draft->length);
    draft_end(draft);
    draft->bytes = larger;
    draft->capacity = memory_capacity(larger);
    return true;
}

void draft_add(struct draft *draft, const char *string) {
    const size_t length = strlen(string);
    if (length < draft->capacity - draft->length || grow(draft, length)) {
        memcpy(draft->bytes + draft->length, string, length);
        draft->length += length;
    }
}

static int format_into(const struct draft *draft, int fortify, const char *format,
                       va_list arguments) {
    char *end = draft->bytes + draft->length;
    const size_t room = draft->capacity - draft->length;
    const ptrdiff_t plain_length = plain_format(end, room, format, arguments);
    if (plain_length >= 0) {
        return (int)plain_length;
    }
    va_list copy;
    va_copy(copy, arguments);
    const int length = fortify == NOT_FORTIFIED
                           ? vsnprintf(end, room, format, copy)
                           : __vsnprintf_chk(end, room, fortify, room, format, copy);
    va_end(copy);
    return length;
}

void draft_add_formatted(struct draft *draft, int fortify, const char *format, va_list arguments) {
    int length = format_into(draft, fortify, format, arguments);
    if (length >= 0 && (size_t)length >= draft->capacity - draft->length &&
        grow(draft, (size_t)length)) {
        length = format_into(draft, fortify, format, arguments);
    }
    if (length >= 0 && (size_t)length < draft->capacity - draft->length) {
        draft->length += (size_t)length;
    } else {
        draft->failed = true;
    }
}
