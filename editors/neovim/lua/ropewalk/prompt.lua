-- Sends the user's message, with the place that it is about.

local buffers = require('ropewalk.buffers')
local chat = require('ropewalk.chat')
local server = require('ropewalk.server')
local state = require('ropewalk.state')

local M = {}

---@class ropewalk.Focus
---@field path string
---@field lines? [integer, integer]
---@field diagnostics? string[]

---@param lines? [integer, integer] The cursor's line if absent.
---@return ropewalk.Focus?
function M.focus(lines)
  local window = chat.code_window()
  local buf, cursor = vim.api.nvim_win_get_buf(window), vim.fn.line('.', window)
  require('ropewalk.unnamed').share(buf)
  lines = lines or { cursor, cursor }
  local diagnostics = {}
  for _, found in ipairs(vim.diagnostic.get(buf)) do
    if found.lnum < lines[2] and found.end_lnum + 1 >= lines[1] then
      table.insert(diagnostics, ('line %d: %s'):format(found.lnum + 1, found.message))
    end
  end
  local uri = buffers.uri(buf)
  return uri and { path = uri, lines = lines, diagnostics = diagnostics }
end

---While a request for text waits, the message is its answer.
---@param text string
---@param focus? ropewalk.Focus
---@return boolean sent
function M.send(text, focus)
  local request = state.request()
  if request and request.kind == 'secret' then
    server.tell('not sent, as a secret is awaited; use :Ropewalk answer', vim.log.levels.WARN)
    return false
  elseif request and request.kind == 'text' then
    server.request('ropewalk/answer', { id = request.id, choice = text })
  elseif server.running() then
    chat.open()
    if state.activity and vim.startswith(text, '/') then
      server.tell("most commands wait for the turn's end")
    elseif state.activity then
      require('ropewalk.handlers').absorb({ type = 'queued', text = text })
    end
    server.request('ropewalk/prompt', { text = text, focus = focus })
  end
  return server.running() ~= nil
end

return M
