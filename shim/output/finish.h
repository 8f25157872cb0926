// The end of a FILE, a thread, a set of rules or the process. An unfinished line is filtered as a
// line there. All of these keep errno.
#pragma once

#include "engine/rules.h"

#include <stdio.h>

// Before the FILE is closed or reopened. Returns 0, or the errno value of a failed write.
int finish_file(FILE *file);

// Programs such as cat close their streams before the exit handlers run, so notices and the summary
// are sent when stdout or stderr is closed.
void finish_reports_before_closing(int fd);

void finish_thread(void *unused);

// Filters what the calling thread has printed, ends every open block, and sends pending notices.
// Other threads go on with their lines.
void finish_own_text(void);

// Before the calling thread pushes a layer, or pops `leaving`: filters what it has printed. Only
// the blocks of `leaving`, which may be NULL, are ended.
void finish_before_layer_change(const struct ruleset *leaving);

// What is still in stdio's buffers counts only if they are going to be flushed. Returns the status
// that the process is to end with.
int finish_process(int status, bool flushes_files);
