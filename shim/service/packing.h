// What a load of rules starts from, as flat bytes that can be kept or given to another process.
// Unpacking accepts any bytes, and its results point into them.
#pragma once

#include "loader/loader.h"

// These cover the part of a request that comes from a process's environment.
void pack_request(const struct load_request *request, struct buffer *packed);
bool unpack_request(struct text packed, struct load_request *request);

// A list is items, each behind its length.
void pack_item(struct text item, struct buffer *list);
bool unpack_item(struct text *list, struct text *item);

void pack_file(const struct rule_file *file, struct buffer *list);

// The text of the list's file at this path. Its bytes are NULL if there is none.
struct text find_packed_file(struct text list, const char *path);

// Adds a list's files to the request's. `array` holds them, and is the caller's to free.
bool unpack_files(struct text list, struct buffer *array, struct load_request *request);
