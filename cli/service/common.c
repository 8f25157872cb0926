#include "cli/service/common.h"

#include "base/kernel.h"
#include "cli/commands.h"
#include "cli/report.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static ssize_t write_directly(void *unused, const char *bytes, size_t size) {
    (void)unused;
    struct text rest = {bytes, size};
    while (rest.length > 0) {
        const ssize_t written = kernel_write(STDOUT_FILENO, rest);
        if (written >= 0) {
            rest = text_from(rest, (size_t)written);
        } else if (errno == EAGAIN) {
            kernel_wait_writable(STDOUT_FILENO, 1000);
        } else if (errno != EINTR) {
            break;
        }
    }
    return (ssize_t)(size - rest.length);
}

bool use_unfiltered_stdout(void) {
    const bool colours = wants_colour(stdout);
    FILE *direct = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_directly});
    require_memory(direct != NULL);
    stdout = direct;
    return colours;
}

const char *sole_service(const char *command, const struct options *options) {
    char *const *operands = options->operands;
    if (operands[0] == NULL || operands[1] != NULL) {
        report_error("name one service, as in `quiet %s api`; `quiet status` lists them", command);
        return NULL;
    }
    return operands[0];
}

int control_service(const char *command, const struct options *options,
                    bool (*change)(const struct service *service)) {
    const char *label = sole_service(command, options);
    struct service service;
    if (label == NULL || !service_open(label, true, &service)) {
        return label == NULL ? EXIT_USAGE : EXIT_FAILURE;
    }
    use_unfiltered_stdout();
    const bool is_changed = change(&service);
    service_close(&service);
    return is_changed ? EXIT_SUCCESS : EXIT_FAILURE;
}
