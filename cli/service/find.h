// Finding the services that this user may see. Root sees everyone's, and writes USER/NAME where a
// name alone would mean its own or could mean several.
#pragma once

#include "cli/options.h"
#include "service/shard.h"

enum {
    MAX_SHARDS = 16,
    MAX_USER_NAME_LENGTH = 32,
};

struct service {
    char user[MAX_USER_NAME_LENGTH + 1];
    char label[MAX_USER_NAME_LENGTH + 1 + MAX_SERVICE_NAME_LENGTH + 1]; // what to type for it
    size_t processes;
    size_t shard_count;
    struct shard shards[MAX_SHARDS]; // the first is its own user's
};

struct services {
    size_t count;
    struct service *items;
};

// Those of one name, or with NULL all, in order of name and user. They may be damaged.
struct services services_open(const char *name, bool writable);
void services_close(struct services *services);
void service_close(struct service *service);

// The service that the command's one operand names. If there is none, it reports why and exits.
struct service service_from_operand(const char *command, const struct options *options,
                                    bool writable);

// These report why not.
bool service_is_valid(const struct service *service);
bool service_is_running(const struct service *service);
