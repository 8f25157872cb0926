// quiet pause, resume and forget
#include "cli/report.h"
#include "cli/service/commands.h"
#include "cli/service/common.h"
#include "cli/service/print.h"

static void set_paused(const struct service *service, bool paused) {
    for (size_t i = 0; i < service->shard_count; i++) {
        struct control *control = service->shards[i].control;
        const uint32_t key = control_lock(control);
        struct control_command command;
        if (command_decode(control->command, &command)) {
            command.paused = paused;
            control_set_command(control, command);
            control->paused_by_command = paused;
        }
        control_unlock(control, key);
    }
}

static bool pause_service(const struct service *service) {
    if (!service_is_valid(service) || !service_is_running(service)) {
        return false;
    }
    set_paused(service, true);
    printf("%s: paused; every line passes, and is still counted\n", service->label);
    return true;
}

// An ended service can be resumed too, or it would start paused.
static bool resume_service(const struct service *service) {
    if (!service_is_valid(service) ||
        (!service->shards[0].control->paused_by_command && !service_is_running(service))) {
        return false;
    }
    set_paused(service, false);
    struct service_stats stats = stats_collect(service);
    const bool has_exceptions = stats.without_rules.count > 0 || stats.with_show.count > 0;
    printf("%s: the rules apply%s\n", service->label, has_exceptions ? ", except:" : "");
    print_exceptions(&stats);
    stats_free(&stats);
    return true;
}

static bool forget_service(const struct service *service) {
    bool has_ended = service_processes(service) == 0;
    for (size_t i = 0; has_ended && i < service->shard_count; i++) {
        has_ended = shard_remove(&service->shards[i]);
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
