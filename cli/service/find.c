#include "cli/service/find.h"

#include "cli/report.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

// By name, and then by user. So root's own shard comes ahead of its workers'.
static int compare_shards(const void *left, const void *right) {
    const struct shard *one = left;
    const struct shard *other = right;
    const int order = strcmp(one->name, other->name);
    return order != 0 ? order : (one->user > other->user) - (one->user < other->user);
}

static void name_service(struct service *service, bool shares_name) {
    const struct shard *own = &service->shards[0];
    const struct passwd *account = getpwuid(own->user);
    if (account != NULL && strlen(account->pw_name) <= MAX_USER_NAME_LENGTH) {
        snprintf(service->user, sizeof service->user, "%s", account->pw_name);
    } else {
        snprintf(service->user, sizeof service->user, "%u", own->user);
    }
    char *label = service->label;
    if (shares_name && own->user != geteuid()) {
        label = stpcpy(stpcpy(label, service->user), "/");
    }
    memcpy(label, own->name, sizeof own->name);
}

// Makes services of sorted shards that have one name.
static void add_services(struct services *services, const struct shard *shards, size_t count) {
    struct service *first = &services->items[services->count];
    struct service *end = first;
    const uint64_t roots_token = shards->user == 0 ? shards->token : 0;
    for (const struct shard *shard = shards; shard < shards + count; shard++) {
        const bool is_roots =
            shard_belongs_to(shard, roots_token) && first->shard_count < MAX_SHARDS;
        struct service *service = is_roots ? first : end++;
        service->shards[service->shard_count++] = *shard;
        service->processes += shard_processes(shard);
    }
    for (struct service *service = first; service < end; service++) {
        name_service(service, end - first > 1);
        services->count++;
    }
}

struct services services_open(const char *name, bool writable) {
    struct buffer found = {0};
    struct segment_cursor cursor = {0};
    for (struct shard shard; shard_next(name, &cursor, writable, &shard);) {
        require_memory(buffer_append(&found, (struct text){(const char *)&shard, sizeof shard}));
    }
    struct shard *shards = (struct shard *)found.bytes;
    const size_t count = found.length / sizeof *shards;
    struct services services = {.items = calloc(count + 1, sizeof *services.items)};
    require_memory(services.items != NULL);
    if (count > 0) {
        qsort(shards, count, sizeof *shards, compare_shards);
    }
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && strcmp(shards[end].name, shards[start].name) == 0) {
            end++;
        }
        add_services(&services, &shards[start], end - start);
    }
    buffer_free(&found);
    return services;
}

void service_close(struct service *service) {
    for (size_t i = 0; i < service->shard_count; i++) {
        shard_close(&service->shards[i]);
    }
}

void services_close(struct services *services) {
    for (size_t i = 0; i < services->count; i++) {
        service_close(&services->items[i]);
    }
    free(services->items);
}

// The label is NAME or USER/NAME, where USER may be a number. The service has that NAME.
static bool is_meant(const struct service *service, const char *label) {
    const struct text user = {label, strcspn(label, "/")};
    if (label[user.length] == '\0') {
        return strcmp(service->label, label) == 0;
    }
    char number[16];
    snprintf(number, sizeof number, "%u", service->shards[0].user);
    return text_equals(user, service->user) || text_equals(user, number);
}

static void point_to_others(struct services named, bool only_running) {
    for (const struct service *other = named.items; other < named.items + named.count; other++) {
        if (!only_running || other->processes > 0) {
            report_note("%s has a service of this name; for that one, write %s", other->user,
                        other->label);
        }
    }
}

struct service service_from_operand(const char *command, const struct options *options,
                                    bool writable) {
    const char *label = options->operands[0];
    if (label == NULL || options->operands[1] != NULL) {
        report_error("name one service, as in `quiet %s api`; `quiet status` lists them", command);
        exit(EXIT_USAGE);
    }
    const char *slash = strchr(label, '/');
    static struct services named; // open until the command ends
    named = services_open(slash != NULL ? slash + 1 : label, writable);
    for (const struct service *service = named.items; service < named.items + named.count;
         service++) {
        if (is_meant(service, label)) {
            if (slash == NULL && service->processes == 0) {
                point_to_others(named, true);
            }
            return *service;
        }
    }
    if (slash == NULL && named.count > 1) {
        report_error("\"%s\" could mean several services", label);
        point_to_others(named, false);
    } else if (geteuid() == 0) {
        report_error("there is no service \"%s\"; `quiet status` lists them", label);
    } else {
        report_error(
            "you have no service \"%s\"; `quiet status` lists yours, and as root everyone's",
            label);
    }
    exit(EXIT_FAILURE);
}

bool service_is_valid(const struct service *service) {
    for (size_t i = 0; i < service->shard_count; i++) {
        if (service->shards[i].state == CONTROL_OTHER_VERSION) {
            report_error("%s uses another version of libquiet; use that version's `quiet`",
                         service->label);
            return false;
        }
        if (service->shards[i].state == CONTROL_DAMAGED) {
            report_error("the shared memory of %s is damaged; its processes still filter, and "
                         "a restart fixes it",
                         service->label);
            return false;
        }
    }
    return true;
}

bool service_is_running(const struct service *service) {
    if (service->processes == 0) {
        report_error("%s has ended", service->label);
    }
    return service->processes > 0;
}
