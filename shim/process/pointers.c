#include "process/pointers.h"

#include "stack/readable.h"
#include "stack/stack.h"

#include <limits.h>

__attribute__((noinline)) bool memory_can_be_read(const void *bytes, size_t length) {
    const uintptr_t start = (uintptr_t)bytes;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (length > SSIZE_MAX || start + length < start) {
        return false;
    }
    const uintptr_t end = start + length;
    if (start == end || (start >= frame && end <= stack_memory_end(frame)) ||
        stack_is_in_object(bytes, length)) {
        return true;
    }
    uintptr_t at = start;
    while (at < end && stack_memory_is_readable(at)) {
        at = (at | (SMALLEST_PAGE - 1)) + 1;
    }
    return at >= end;
}
