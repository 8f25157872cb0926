// What a load of rules starts from, as flat bytes that can be kept or given to another process.
// Unpacking accepts any bytes, and its results point into them.
#pragma once

#include "loader/loader.h"

// A setup is the part of a request that comes from a process's environment.
void pack_setup(const struct load_request *request, struct buffer *setup);
bool unpack_setup(struct text setup, struct load_request *request);

// A list is items, each behind its length.
void pack_item(struct text item, struct buffer *list);
bool unpack_item(struct text *list, struct text *item);

void pack_file(const struct rule_file *file, struct buffer *list);

// For a list that this process has made.
bool has_packed_file(struct text list, const char *path);

// Adds a list's files to the request's. `array` holds them, and is the caller's to free.
bool unpack_files(struct text list, struct buffer *array, struct load_request *request);
