// The ends of things: of a FILE, a thread, a set of rules and the process. An unfinished line is
// filtered as a line there. All keep errno.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Before the FILE is closed or reopened. Returns 0, or the errno value of a failed write.
int finish_file(FILE *file);

// Programs such as cat close their streams before the exit handlers run.
void finish_reports_before_closing(int fd);

void finish_thread(void *thread);

// Before the calling thread replaces the rules: they filter what it has printed, and end every open
// block. Other threads go on with their lines.
void barrier_all(void);

// What is still in stdio's buffers counts only if they are going to be flushed. Returns the status
// that the process is to end with.
int finish_process(int status, bool flushes_files);

void finish_after_fork(void);
