// quiet pause, resume and forget
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/find.h"

static bool set_paused(const struct service *service, bool paused) {
    if (!service_is_valid(service) || !service_is_running(service)) {
        return false;
    }
    for (size_t i = 0; i < service->shard_count; i++) {
        struct control *control = service->shards[i].control;
        const uint32_t key = control_lock(control);
        struct control_command command;
        if (command_decode(control->command, &command)) {
            command.paused = paused;
            control_set_command(control, command);
        }
        control_unlock(control, key);
    }
    printf("%s: %s\n", service->label,
           paused ? "paused; every line passes, and is still counted" : "the rules apply");
    return true;
}

static bool pause_service(const struct service *service) {
    return set_paused(service, true);
}

static bool resume_service(const struct service *service) {
    return set_paused(service, false);
}

// The lock keeps a process from joining between the look and the removal.
static bool forget_shard(const char *name, const struct shard *shard) {
    const uint32_t key = shard->control != NULL ? control_lock(shard->control) : 0;
    const bool has_ended = shard_count_processes(name, shard->user) == 0;
    if (has_ended) {
        segment_remove_all(name, shard->user);
    }
    if (shard->control != NULL) {
        control_unlock(shard->control, key);
    }
    return has_ended;
}

static bool forget_service(const struct service *service) {
    bool has_ended = service_processes(service) == 0;
    for (size_t i = 0; has_ended && i < service->shard_count; i++) {
        has_ended = forget_shard(service->name, &service->shards[i]);
    }
    if (!has_ended) {
        report_error("%s is still running; `quiet status %s` lists its processes", service->label,
                     service->label);
    }
    return has_ended;
}

int command_pause(const struct options *options) {
    return control_service("pause", options, pause_service);
}

int command_resume(const struct options *options) {
    return control_service("resume", options, resume_service);
}

int command_forget(const struct options *options) {
    return control_service("forget", options, forget_service);
}
