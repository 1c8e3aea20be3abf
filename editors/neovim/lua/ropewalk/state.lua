-- What the server's events have said so far, for the modules that show it.

---@class ropewalk.Hunk
---@field id integer
---@field oldLine integer
---@field newLine integer
---@field lines string[] Each starts with a space, `-` or `+`.

---@class ropewalk.Diff
---@field path string
---@field change 'edit'|'create'|'delete'|'move'
---@field to? string
---@field hunks ropewalk.Hunk[]

---@class ropewalk.Request
---@field id integer
---@field kind 'permission'|'choose'|'text'|'secret'
---@field title string
---@field detail? string
---@field choices? { id: string, label: string }[]
---@field diffs? ropewalk.Diff[]
---@field verdicts table<integer, 'accept'|'reject'> What the user has said of each hunk so far.

---A `ropewalk/event`, or one of the plugin's own: `refusal` and `queued` (with `text`), and `exit`.
---@alias ropewalk.Event { type: string, [string]: any }

---@class ropewalk.State
---@field status? { provider: string, model: string, mode: string, window?: integer }
---@field usage? { input: integer, output: integer, cost?: number }
---@field progress? { label: string, done: integer, total?: integer }
---@field activity? string Set while a turn runs.
---@field changes ropewalk.Diff[] Those of the last turn that changed any file.
local M = { changes = {} }

---@type ropewalk.Request[] Oldest first.
local requests = {}
local turn_has_changes = false

local activities = {
  turn_start = 'working',
  tool_start = 'working',
  thinking = 'thinking',
  text = 'writing',
}

-- A pipeline's progress stays while its agents work.
local work = { 'tool_start', 'tool_output', 'tool_end', 'usage', 'request', 'request_end' }

---@param event ropewalk.Event
function M.absorb(event)
  local kind, fields = event.type, event --[[@as any]]
  M.activity = activities[kind] or M.activity
  M.progress = vim.list_contains(work, kind) and M.progress or nil
  if kind == 'progress' then
    M.progress = fields
  elseif kind == 'status' then
    M.status = fields
  elseif kind == 'usage' and event.delegated then
    M.usage = vim.tbl_extend('force', M.usage or {}, { cost = event.cost })
  elseif kind == 'usage' then
    M.usage = fields
  elseif kind == 'session' then
    local last = event.history[#event.history] or {}
    M.usage, M.changes = last.type == 'usage' and last or nil, {}
  elseif kind == 'request' then
    table.insert(requests, vim.tbl_extend('force', fields, { verdicts = {} }))
  elseif kind == 'request_end' then
    requests = vim.tbl_filter(function(request)
      return request.id ~= event.id
    end, requests)
  elseif kind == 'tool_end' and #event.diffs > 0 then
    M.changes = vim.list_extend(turn_has_changes and M.changes or {}, event.diffs)
    turn_has_changes = true
  elseif kind == 'turn_end' then
    M.activity, turn_has_changes = nil, false
  elseif kind == 'exit' then
    M.activity, M.status, M.usage, requests = nil, nil, nil, {}
  end
end

---The request that has waited longest.
---@return ropewalk.Request?
function M.request()
  return requests[1]
end

---@return string? words `nil` between turns.
function M.doing()
  return requests[1] and 'waiting for you' or M.activity
end

---Every hunk of these diffs, in order, with the diff that it is in.
---@param diffs? ropewalk.Diff[]
---@return { hunk: ropewalk.Hunk, diff: ropewalk.Diff }[]
function M.hunks(diffs)
  local all = {}
  for _, diff in ipairs(diffs or {}) do
    for _, hunk in ipairs(diff.hunks) do
      table.insert(all, { hunk = hunk, diff = diff })
    end
  end
  return all
end

---The lines that a hunk adds or removes, without their sign.
---@param hunk ropewalk.Hunk
---@param sign '+'|'-'
---@return string[]
function M.signed(hunk, sign)
  local lines = {}
  for _, line in ipairs(hunk.lines) do
    lines[#lines + 1] = line:sub(1, 1) == sign and line:sub(2) or nil
  end
  return lines
end

---Such as `src/main.rs +3 −1`.
---@param diff ropewalk.Diff
---@return string
function M.summary(diff)
  local added, removed = 0, 0
  for _, hunk in ipairs(diff.hunks) do
    added, removed = added + #M.signed(hunk, '+'), removed + #M.signed(hunk, '-')
  end
  local notes = { create = ' (new)', delete = ' (deleted)' }
  local counts = ('+%d −%d%s'):format(added, removed, notes[diff.change] or '')
  return ('%s %s'):format(diff.path, diff.to and '→ ' .. diff.to or counts)
end

return M
