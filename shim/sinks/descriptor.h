// A descriptor of the shim's own, in a process that may close and reuse any number.
#pragma once

#include "base/kernel.h"

// All zeros is one that is not open.
struct own_descriptor {
    bool is_open;
    int fd;
    struct file_id file;
};

// Takes over a fresh descriptor, or fails with errno unchanged if `fd` is negative.
bool descriptor_adopt(struct own_descriptor *own, int fd);

// `copy` stays closed if the process has no descriptor to spare.
void descriptor_copy(struct own_descriptor *copy, const struct own_descriptor *original);

// False if it is not open, or the application has taken its number.
bool descriptor_is_ours(struct own_descriptor *own);

void descriptor_close(struct own_descriptor *own);
