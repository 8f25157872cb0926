// The memory that filtering needs.
#pragma once

#include "engine/rules.h"

// A thread's own value of a name.
struct own_value {
    struct buffer name; // ends in a NUL
    struct buffer value;
    bool from_application; // by quiet_set, and not by a rule
};

// What a line needs to know of the one before it, to take its level: see subject.c.
struct previous_line {
    enum level level;
    const char *library;
    uint64_t output_call;
    bool is_continued; // by the next line, whether or not that is indented
};

// One thread's memory, shared by its line buffers. All zeros is a fresh one. It points into no
// ruleset, so it can outlive any.
struct workspace {
    struct regex_scratch regex;
    struct buffer text;       // the line being filtered, without escapes
    struct buffer other_text; // a further line of its block
    struct buffer output;
    struct own_value *values;
    size_t value_count;
    bool paused;          // when the line being filtered was read
    uint64_t thread;      // see workspace_thread
    uint64_t output_call; // its owner counts the thread's output calls here; 0 if they are unknown
    struct previous_line previous[STREAM_COUNT];
};

// A number other than 0 that no other thread of the process will ever have.
uint64_t workspace_thread(struct workspace *workspace);

// NULL if the name is not set.
struct own_value *workspace_value(const struct workspace *workspace, const char *name);
// False if memory ran out, and the name keeps its value.
bool workspace_set_value(struct workspace *workspace, const char *name, struct text value,
                         bool from_application);
void workspace_clear_value(struct workspace *workspace, const char *name);

// Lets `to`, which is the caller's own, filter text as `from` would. `from` may be another
// thread's, which may be setting its values meanwhile.
void workspace_copy_values(struct workspace *to, const struct workspace *from);
void workspace_after_fork(void);

// Makes it ready for another thread, and keeps what is costly to set up.
void workspace_recycle(struct workspace *workspace);
void workspace_free(struct workspace *workspace);
