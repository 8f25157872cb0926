// This process's hand in its service's counts: what runs for every message that a rule takes.
#pragma once

#include "service/counts.h"

#include <sys/types.h>

extern const struct tally_service COUNTER;

// Must come before a tally uses COUNTER.
void counter_start(struct counts *counts);

// Names the process whose messages these are. It takes a stripe of its own with the first.
void counter_set_pid(pid_t pid);
