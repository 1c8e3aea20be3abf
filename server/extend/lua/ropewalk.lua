---@meta
-- The API of Ropewalk's extensions, for lua-language-server.

---@alias ropewalk.Buffer 'composer'|'status'|'transcript'|'thinking'|'tools'

---@alias ropewalk.EventName
---| 'session_start' # `id`, `name`
---| 'prompt' # `text`: a message or command, when it is taken up
---| 'turn_start'
---| 'context' # `text`. Return a string to send it to the model with this message
---| 'provider_request' # `provider`, `model`, `system`, `messages`, `tools`
---| 'model_text' # `text`: a piece of the reply
---| 'model_thinking' # `text`: a piece of the reasoning
---| 'tool_call' # `id`, `name`, `arguments`. Return `{block = 'why'}` to stop it
---| 'tool_result' # The same, `status` and `output`. Return a string to replace the output
---| 'turn_end' # `outcome`, `error`, `changed`
---| 'key' # `key`. Return true to take it
---| 'composer_change' # `text`: the user changed the draft
---| 'user' # `pattern`, `data`: from `exec_autocmds`
---| 'shutdown' # Before the program ends, or the extension is loaded again

--- Each event has the fields that `ropewalk.EventName` gives for it.
---@class ropewalk.Event
---@field event ropewalk.EventName
---@field id string
---@field name string
---@field text string
---@field key string
---@field arguments table
---@field status 'done'|'failed'
---@field output string
---@field provider string
---@field model string
---@field system string
---@field messages integer How many are sent
---@field tools string[]
---@field outcome 'done'|'cancelled'|'failed'
---@field error string?
---@field changed string[]
---@field pattern string
---@field data any

---@alias ropewalk.Handler fun(event: ropewalk.Event): any

---@class ropewalk.Options
---@field priority? integer Higher runs first; 0 unless given
---@field namespace? integer From `create_namespace`
---@field once? boolean
---@field pattern? string|string[] Only these keys, tools or user events

---@class ropewalk.Autocmd: ropewalk.Options
---@field callback ropewalk.Handler

ropewalk = { buf = {}, keymap = {}, timer = {} }

--- Adds `/name`. What `run` returns is shown as Markdown.
---@param name string
---@param description string
---@param run fun(text: string): any
function ropewalk.register_command(name, description, run) end

--- Gives the model a tool. Each call passes the gate, like that of an MCP tool.
---@param name string
---@param description string
---@param run fun(arguments: table): any A table that it returns is sent as JSON
---@param schema? table The JSON schema of the arguments
function ropewalk.register_tool(name, description, run, schema) end

---@param events ropewalk.EventName|ropewalk.EventName[]
---@param handler ropewalk.Handler
---@param options? ropewalk.Options
---@return integer id
function ropewalk.on(events, handler, options) end

--- Removes a handler, autocmd, keymap or timer.
---@param id integer
function ropewalk.off(id) end

--- `on`, in Neovim's form.
---@param events ropewalk.EventName|ropewalk.EventName[]
---@param options ropewalk.Autocmd
---@return integer id
function ropewalk.create_autocmd(events, options) end

--- Sends every extension a `user` event, which each hears when its running code has returned.
---@param pattern string
---@param data? any
function ropewalk.exec_autocmds(pattern, data) end

--- The same name gives this extension the same id.
---@param name string
---@return integer id
function ropewalk.create_namespace(name) end

--- Removes the namespace's handlers, autocmds, keymaps and timers.
---@param id integer
function ropewalk.clear_namespace(id) end

---@param text string
---@param level? 'info'|'warning'
function ropewalk.notify(text, level) end

--- Sends a message or a slash command, as if the user had.
---@param text string
function ropewalk.send(text) end

---@return string root The project's folder
function ropewalk.workspace() end

--- Claims keys, in place of this extension's earlier keymaps for them. Return false to pass one on.
---@param keys string|string[] Such as 'x', 'esc', 'ctrl+k' or '<C-k>'
---@param handler ropewalk.Handler
---@param options? ropewalk.Options
---@return integer id
function ropewalk.keymap.set(keys, handler, options) end

---@param keys string|string[]
function ropewalk.keymap.del(keys) end

---@param buffer ropewalk.Buffer
---@return string
function ropewalk.buf.get_text(buffer) end

--- In the composer, the caret goes to the end.
---@param buffer ropewalk.Buffer
---@param text string
function ropewalk.buf.set_text(buffer, text) end

---@param buffer ropewalk.Buffer
---@param text string
function ropewalk.buf.append(buffer, text) end

---@return integer cursor How many characters are before the composer's caret
function ropewalk.buf.get_cursor() end

---@param cursor integer
function ropewalk.buf.set_cursor(cursor) end

---Shows the composer's characters between two cursors as selected, until its text changes.
---@param from? integer Without both, nothing is selected
---@param to? integer
function ropewalk.buf.set_selection(from, to) end

---@param milliseconds integer
---@param run fun(timer: {id: integer})
---@param options? {namespace?: integer}
---@return integer id
function ropewalk.timer.defer(milliseconds, run, options) end

--- Runs again and again, with this pause after each run.
---@param milliseconds integer
---@param run fun(timer: {id: integer})
---@param options? {namespace?: integer}
---@return integer id
function ropewalk.timer.interval(milliseconds, run, options) end

---@param id integer
function ropewalk.timer.stop(id) end
