// Which processes are in a service, as far as /proc shows them to this user.
#pragma once

#include "cli/service/find.h"

struct member {
    pid_t pid;
    char program[16];
};

// These append a struct member for each, in order of PID.
void find_attached(const struct segment *segments, size_t count, struct buffer *members);
void find_members(const struct service *service, struct buffer *members);
