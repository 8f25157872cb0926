# shellcheck shell=sh disable=SC2154 # tests/presets/try reads this, and sets $here and $trial
# npm: @modelcontextprotocol/sdk@1 vscode-jsonrpc@8
# Real clients talk to real servers that print as they work. A client reports what it cannot parse.
talk node "$here/talk_mcp.js"
shown "answers: 3, unreadable: 0" "Opening store..." "store open"

talk node "$here/talk_lsp.js"
shown "answers: 3, unreadable: 0" "Opening store..." "store open"
