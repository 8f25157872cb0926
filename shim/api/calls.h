// The calls of quiet.h, as this copy of the library carries them out.
#pragma once

int calls_push(const char *rules, unsigned flags);
void calls_pop(int layer);
int calls_start(const char *rules);
void calls_stop(void);
void calls_flush(void);
int calls_set(const char *name, const char *value);

// Attaches with the rules that are in force. It keeps errno.
void calls_attach_if_possible(void);
