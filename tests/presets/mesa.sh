# shellcheck shell=sh
# apt: xvfb xauth mesa-utils libgl1-mesa-dri vulkan-tools mesa-vulkan-drivers
run env vblank_mode=0 MESA_GLSL_CACHE_DIR=/proc/absent xvfb-run -a sh -c 'glxinfo >/dev/null'
hidden mesa-option-override mesa-old-variable mesa-shader-cache
only

# vulkaninfo connects several times, and a server that resets in between refuses it.
run xvfb-run -a -s '-screen 0 640x480x24 -noreset' sh -c 'vulkaninfo --summary >/dev/null'
hidden mesa-wayland-probe
shown XDG_RUNTIME_DIR # vulkaninfo's own attempt

run env LIBGL_DRIVERS_PATH="$PWD" xvfb-run -a glxinfo
shown "couldn't find RGB GLX visual"
own '^Error: '

run env MESA_LOADER_DRIVER_OVERRIDE=zink xvfb-run -a sh -c 'eglinfo >/dev/null'
shown "failed to create dri2 screen" "XDG_RUNTIME_DIR is invalid or not set"
