// Joining a service, and starting a new run of it if it has no process.
#pragma once

#include "service/control.h"
#include "service/counts.h"

// The memory stays attached for good, and forked children are members too.
struct membership {
    const struct control *control;
    struct counts *counts;
    uint64_t config; // the bit of this process's config
};

// Joins with the config of rule_inputs. Returns NULL, or why the process must count on its own.
const char *join_service(const char *name, struct membership *membership);

// The service of this process's parent, or of the program that it was before. Needs room for
// MAX_SERVICE_NAME_LENGTH bytes and a NUL.
bool join_inherited_name(char *name);
