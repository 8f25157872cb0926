// The segment through which a service is controlled. A member (a process of the service) writes to
// it only while it joins, and then keeps it read-only, so a worker that has given up root cannot
// hand rules to its master. Whatever is read from it is copied, and then checked.
#pragma once

#include "loader/loader.h"

#include <stdalign.h>

// Raise SERVICE_LAYOUT with any change to what shim/service stores. Other versions recognise a
// service by the size of struct control and by its fields up to `name`, so those must not change.
static const uint64_t SERVICE_MAGIC = 0x746569757162696C; // "libquiet"
static const uint32_t SERVICE_LAYOUT = 2;

enum {
    MAX_CONFIGS = 64,
    CONFIG_BYTES = 32 * 1024,
    PUBLICATION_BYTES = 4 * 1024 * 1024,
};

// The rule files as one reload found them.
struct publication {
    uint64_t checksum;
    uint64_t configs; // a bit for each config whose files are here
    int64_t wall_ms;
    uint32_t length;
    char files[PUBLICATION_BYTES];
};

// See configs.h.
struct config_slot {
    _Atomic uint32_t refcount; // the id of the refcount segment, plus 1
    _Atomic uint16_t length;
    _Atomic uint16_t is_broken; // its processes have no rules, because of an error
};

struct control {
    _Atomic uint64_t magic;
    uint32_t layout;
    _Atomic uint32_t lock;

    char name[MAX_SERVICE_NAME_LENGTH + 1];
    uint64_t token; // the secret by which members' descendants show where they belong
    int64_t started_ms;
    _Atomic uint32_t reload_failures;

    alignas(64) _Atomic uint64_t command; // the one word that members poll

    alignas(64) struct config_slot slots[MAX_CONFIGS + 1];
    char configs[MAX_CONFIGS][CONFIG_BYTES];
    struct publication publications[2]; // in turn, so that the latest is never being written
};

struct control_command {
    uint32_t reloads;
    bool paused;
};

// False if the word is damaged.
bool command_decode(uint64_t word, struct control_command *command);

enum control_state {
    CONTROL_VALID,
    CONTROL_DAMAGED, // or not yet initialised
    CONTROL_OTHER_VERSION,
};

enum control_state control_check(const struct control *control, const char *name);

// Hold the lock only briefly: a holder is taken for dead, and loses it, after half a second.
// control_unlock needs the result.
uint32_t control_lock(struct control *control);
void control_unlock(struct control *control, uint32_t key);

// The next three functions need the lock.

// Resets the service for a run, which lasts until its last member has ended.
void control_start_run(struct control *control, const char *name, uint64_t token, bool paused);
void control_set_command(struct control *control, struct control_command command);

// Makes these the files of reload number `reloads`. They must fit.
void control_publish(struct control *control, uint32_t reloads, uint64_t configs,
                     struct text files);

// False if the files are damaged or already overwritten, or are not for the config with this bit.
bool control_copy_files(const struct control *control, uint32_t reloads, uint64_t config,
                        struct buffer *files);
bool control_reloaded_since(const struct control *control, uint32_t reloads, int64_t wall_ms);
