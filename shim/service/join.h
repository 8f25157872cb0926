// Joining a service, and beginning it if nobody is running.
#pragma once

#include "service/control.h"
#include "service/counts.h"

// The memory stays attached for good, and forked children are members too.
struct membership {
    const struct control *control;
    struct counts *counts;
    uint64_t config; // its bit
};

// Returns NULL, or why the process must count for itself.
const char *join_service(const char *name, struct text config, struct membership *membership);

// The service of this process's parent, or of the program that it was before. Needs room for
// MAX_SERVICE_NAME_LENGTH bytes and a NUL.
bool join_inherited_name(char *name);
