# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# apt: openmpi-bin libopenmpi-dev libhwloc-plugins xvfb xauth mesa-utils
cat >ranks.c <<'END'
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    if (count > 1)
        raise(SIGKILL);
    puts("result");
    MPI_Finalize();
}
END
OMPI_CC=cc mpicc -o ranks ranks.c
set -- mpirun --allow-run-as-root --oversubscribe -n 2

run env UCX_HOME=/opt/ucx "$@" --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any ./ranks
hidden openmpi-ucx-variables
own '^result$'
only '^result$'

run env UCX_TSL=tcp UCX_NET_DEVICES=absent:1 "$@" --mca pml ucx --mca pml_ucx_tls any \
    --mca pml_ucx_devices any ./ranks
shown UCX_TSL "network device 'absent:1' is not available"

run "$@" ./ranks die
shown "exited on" "signal 9"

# The rest is gone from Open MPI 5.
if [ "$trial" = openmpi ]; then
    # Debian's transports do not report a missing adapter, so the ranks call what others' would.
    OMPI_CC=cc mpicc -x c -o no-adapter - -lopen-pal <<'END'
#include <mpi.h>
void mca_btl_base_error_no_nics(const char *transport, const char *kind);
int main(void) {
    MPI_Init(0, 0);
    mca_btl_base_error_no_nics("OpenFabrics (openib)", "device");
    MPI_Finalize();
}
END
    # On a busy machine Open MPI 4.1.4 garbles every other help message, with the shim or without.
    for _ in $(seq 20); do
        run "$@" --mca btl_base_warn_component_unused 1 ./no-adapter
        grep -q ORTE_ERROR_LOG kept || break
    done
    hidden openmpi-no-adapter openmpi-more-ranks
    only

    # hwloc tries the displays :0 to :9.
    run xvfb-run -n 1 -a env XAUTHORITY=absent "$@" ./ranks
    hidden openmpi-display-probe
    only '^result$'

    # shellcheck disable=SC2016 # the inner shell expands these
    run xvfb-run -n 1 -a sh -c 'xauth -f wrong add "$DISPLAY" . 00 2>/dev/null; XAUTHORITY=wrong "$@"' sh "$@" ./ranks
    hidden openmpi-display-cookie
    only '^result$'

    run xvfb-run -n 1 -a env XAUTHORITY=absent glxinfo
    shown "Authorization required"
fi
