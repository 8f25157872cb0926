// What a process tells its children, through the environment.
#pragma once

#include "base/kernel.h"

// Learns the log from a parent, or takes this process's stdout as the log and passes it on.
// False if there is none.
bool inherit_log(struct file_id *log);

// A launcher such as mpirun copies its children's stdout to the log, but cannot tell which library
// printed a line. So each child takes its own stdout as the log. Call this after inherit_log, with
// its result. True if a launcher will filter the log's lines again.
bool inherit_launched_log(struct file_id *log, bool is_launcher);

// Makes the paths in QUIET_CONFIG absolute, as children may change directory.
void inherit_rule_files(const char *list);

// False if a parent has already printed this line. Children will know that it is printed.
bool inherit_is_new_warning(struct text line);

// The place of LD_PRELOAD in the array that the kernel made, or NULL. From here on `environ` is a
// copy, and only Go reads that array.
char **inherit_preload_slot_for_go(void);
