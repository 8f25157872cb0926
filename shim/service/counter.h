// Adds this process's messages to its service's counts. It runs for every message that a rule
// takes.
#pragma once

#include "service/counts.h"

#include <sys/types.h>

extern const struct tally_service COUNTER;

// Must come before a tally uses COUNTER.
void counter_start(struct counts *counts);

// Names the process whose messages these are. Its first message then picks a stripe.
void counter_set_pid(pid_t pid);
