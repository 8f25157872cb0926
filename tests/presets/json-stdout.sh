# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# npm: @modelcontextprotocol/sdk@1
talk node "$here/talk_mcp.js" lines
shown "answers: 3, unreadable: 0" "Opening store..."
