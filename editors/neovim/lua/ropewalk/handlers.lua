-- Passes what the server sends, and the code actions that need a window, to their modules.

local actions = require('ropewalk.actions')
local buffers = require('ropewalk.buffers')
local card = require('ropewalk.card')
local chat = require('ropewalk.chat')
local inline = require('ropewalk.inline')
local review = require('ropewalk.review')
local server = require('ropewalk.server')
local state = require('ropewalk.state')
local transcript = require('ropewalk.transcript')

local M = {}

---With the chat out of sight, what must not be missed goes to the message line.
---@param event ropewalk.Event
local function tell(event)
  local levels = vim.log.levels
  if event.type == 'notice' then
    server.tell(event.text, event.level == 'warning' and levels.WARN or levels.INFO)
  elseif event.type == 'refusal' or event.error then
    server.tell(event.error or event.text, levels.ERROR)
  elseif event.type == 'output' then
    server.tell(event.text)
  elseif event.type == 'turn_end' then
    server.tell(event.outcome)
  end
end

---@param value any
---@return any
local function without_nulls(value)
  if value == vim.NIL then
    return nil
  end
  return type(value) == 'table' and vim.tbl_map(without_nulls, value) or value
end

---@param event ropewalk.Event
function M.absorb(event)
  state.absorb(event)
  transcript.absorb(event)
  if event.type == 'tool_end' or event.type == 'turn_end' then
    buffers.reload()
  elseif event.type == 'request' or event.type == 'request_end' or event.type == 'exit' then
    card.draw()
    inline.draw()
  elseif event.type == 'unsent' then
    require('ropewalk.composer').give_back(event.text)
  elseif event.type == 'action' and actions[event.action] then
    actions[event.action](event)
  end
  if not chat.window() then
    tell(event)
  end
  chat.refresh()
  vim.api.nvim_exec_autocmds('User', { pattern = 'RopewalkEvent', data = event, modeline = false })
end

---@type table<string, lsp.Handler>
M.methods = {
  ['ropewalk/event'] = function(_, event)
    M.absorb(without_nulls(event))
  end,
  ['ropewalk/save'] = function(_, params)
    vim.tbl_map(buffers.save, params.uris)
    return vim.NIL
  end,
  ['ropewalk/diagnostics'] = function(_, params)
    return require('ropewalk.diagnostics').collect(params.uri, params.version) or vim.NIL
  end,
  ['workspace/applyEdit'] = function(_, params, context)
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    return { applied = buffers.apply(params.edit.documentChanges[1], client.offset_encoding) }
  end,
  -- The server's diagnostics mark its hunks, which are drawn in full instead.
  ['textDocument/publishDiagnostics'] = function()
    inline.draw()
  end,
  ['window/showMessage'] = function(_, params)
    local levels = vim.log.levels
    server.tell(
      params.message:gsub('^Ropewalk: ', ''),
      ({ levels.ERROR, levels.WARN })[params.type]
    )
  end,
  ['window/showDocument'] = function(failure, params, context)
    if not review.is_document(params.uri) then
      return vim.lsp.handlers['window/showDocument'](failure, params, context)
    end
    review.show(params.uri)
    return { success = true }
  end,
}

---@type table<string, fun(command: lsp.Command)>
M.commands = {
  ['ropewalk.chat'] = function()
    chat.enter()
  end,
  ['ropewalk.ask'] = function(command)
    require('ropewalk.prompt').send(unpack(command.arguments --[[@as any]]))
  end,
  ['ropewalk.hunks'] = function(command)
    require('ropewalk.hunks').send(unpack(command.arguments --[[@as any]]))
  end,
}

return M
