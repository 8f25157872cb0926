// The memory through which a service is controlled. A member writes to it only while it joins, and
// then keeps it read-only: a worker that has given up root cannot hand rules to its master.
// Whatever is read from it is copied, and then checked.
#pragma once

#include "loader/loader.h"

#include <stdalign.h>

// Change the second with any layout in shim/service. These two and the lock never move.
static const uint64_t SERVICE_MAGIC = 0x746569757162696C; // "libquiet"
static const uint32_t SERVICE_LAYOUT = 1;

enum {
    MAX_CONFIGS = 64,
    CONFIG_BYTES = 32 * 1024,
    PUBLICATION_BYTES = 4 * 1024 * 1024,
};

// The rule files as one reload found them.
struct publication {
    uint64_t checksum;
    uint64_t configs; // a bit for each whose files are here
    int64_t wall_ms;
    uint32_t length;
    char files[PUBLICATION_BYTES];
};

// See configs.h.
struct config_slot {
    _Atomic uint32_t refcount; // its id plus 1
    _Atomic uint32_t length;
};

struct control {
    _Atomic uint64_t magic;
    uint32_t layout;
    _Atomic uint32_t lock;

    char name[MAX_SERVICE_NAME_LENGTH + 1];
    uint64_t token; // the secret by which members' descendants show where they belong
    int64_t started_ms;

    alignas(64) _Atomic uint64_t command; // all that members watch: see command_decode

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
    CONTROL_DAMAGED, // or not yet begun
    CONTROL_OTHER_VERSION,
};

enum control_state control_check(const struct control *control, const char *name);

// For moments only. A holder that was killed or stopped loses the lock after half a second.
// The result of taking it is needed to give it back.
uint32_t control_lock(struct control *control);
void control_unlock(struct control *control, uint32_t key);

// The rest of what writes needs the lock.
void control_start_run(struct control *control, const char *name, uint64_t token, bool paused);
void control_set_command(struct control *control, struct control_command command);

// Makes these the files of reload number `reloads`. They must fit.
void control_publish(struct control *control, uint32_t reloads, uint64_t configs,
                     struct text files);

// False if they are damaged or already overwritten, or are not for this config.
bool control_copy_files(const struct control *control, uint32_t reloads, uint64_t config,
                        struct buffer *files);
int64_t control_published_ms(const struct control *control, uint32_t reloads);
