# shellcheck shell=sh
# apt: chromium
cat >page.html <<'END'
<script>
const gl = document.createElement("canvas").getContext("webgl");
for (let i = 0; i < 3; i++) gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, new Uint8Array(4));
</script>
END
set -- timeout 60 chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --user-data-dir="$PWD/profile"
# The trial runs as the root of its own namespace, as whom Chromium starts only without its sandbox.
run "$@" --no-sandbox --screenshot "file://$PWD/page.html"
hidden chromium-no-bus chromium-bus-probe chromium-gpu-advice
shown "fallback to software WebGL" "bytes written"

run "$@"
shown "Running as root without --no-sandbox"
