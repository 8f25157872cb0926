// A config is what a member loads its rules from: its variables, and the rule files that they led
// to. The control segment lists the members' configs, so that `quiet reload` knows what to read.
// Each config has a refcount: a tiny segment that its members attach, and that the kernel frees
// after the last of them. So a rule file that nobody uses any more never stands in a reload's way.
#pragma once

#include "base/kernel.h"
#include "service/control.h"
#include "service/inputs.h"
#include "service/segment.h"

// Where a path leads. In another container, the same path may lead elsewhere.
struct location {
    struct file_id file;
    struct file_id folder;
};

// `path` is absolute. What cannot be found is all zeros.
struct file_id file_id_at(const char *path);
struct location location_of(const char *path);

// Lists this process's config, and gives its bit, or 0 if there is no room for it. It needs the
// lock. False with errno.
bool configs_register(struct control *control, const struct rule_inputs *inputs, uint64_t *bit);

// `index` goes up to MAX_CONFIGS, which stands for all configs that found no room. The result is
// all zeros if no running process has that config.
struct segment configs_refcount(const struct control *control, uid_t user, size_t index);

// A private copy of a listed config. `request` and `locations` point into `packed`.
struct config {
    struct load_request request;
    struct text locations; // a list of files, with a struct location in place of each one's text
    struct segment refcount;
    char packed[CONFIG_BYTES];
};

// False if the slot is empty or damaged.
bool configs_read(const struct control *control, uid_t user, size_t index, struct config *config);
