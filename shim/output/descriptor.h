// Text on its way straight to a watched descriptor: write, writev and dprintf.
#pragma once

#include "base/text.h"

#include <stdint.h>
#include <sys/uio.h>

// These behave as the libc calls do. `return_address` is the hook's, or 0.
ssize_t descriptor_write(int fd, struct text text, uintptr_t return_address);
ssize_t descriptor_writev(int fd, const struct iovec *parts, int count, uintptr_t return_address);

// Goes on after short writes, as stdio does. False, with errno set, if it could not write all.
bool descriptor_write_all(int fd, struct text text, uintptr_t return_address);
