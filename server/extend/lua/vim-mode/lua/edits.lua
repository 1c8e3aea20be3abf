-- The operators, and the commands that change the draft or start typing.

local draft = require('draft')
local keys = require('keys')
local motions = require('motions')
local words = require('words')

local edits = {}
local register = { text = '', is_lines = false }

--- Does d, c or y between two places. Returns whether typing follows.
function edits.apply(operator, from, to, is_lines)
  draft.caret = math.min(draft.caret, from)
  if is_lines then
    from, to = draft.line_start(from), draft.line_end(to)
  end
  if is_lines or from < to then
    register = { text = draft.slice(from, to), is_lines = is_lines }
  end
  if operator == 'd' and is_lines then
    draft.replace(to < #draft.chars and from or math.max(from - 1, 0), to + 1, '')
    draft.caret = draft.indent_end(math.min(from, #draft.chars))
  elseif operator ~= 'y' then
    draft.replace(from, to, '')
    draft.caret = from
  end
  return operator == 'c'
end

--- Does d, c or y over what `key` and those after it name. Returns whether typing follows.
function edits.operate(operator, key, count)
  ---@type integer?, integer?, string?
  local from, to, kind = draft.caret, nil, nil
  if key == 'i' or key == 'a' then
    from, to = words.object(key == 'a', keys.read())
  elseif key == operator then
    to, kind = math.max(draft.line_at((count or 1) - 1), draft.caret), 'lines'
  elseif motions[key] then
    to, kind = motions[key](count or 1, operator, count)
  end
  if from and to then
    from, to = math.min(from, to), math.max(from, to) + (kind == 'inclusive' and 1 or 0)
    return edits.apply(operator, from, to, kind == 'lines')
  end
end

local function put(count, is_after)
  if register.is_lines then
    local lines = register.text:rep(count, '\n')
    local place = is_after and draft.line_end(draft.caret) or draft.line_start(draft.caret)
    draft.replace(place, place, is_after and '\n' .. lines or lines .. '\n')
    draft.caret = draft.indent_end(place + (is_after and 1 or 0))
  elseif register.text ~= '' then
    local text, place = register.text:rep(count), is_after and motions.l(1) or draft.caret
    draft.replace(place, place, text)
    draft.caret = text:find('\n') and place or place + utf8.len(text) - 1
  end
end

function edits.put_over(from, to, is_lines)
  local new = register
  edits.apply('c', from, to, is_lines)
  local edge = new.is_lines and not is_lines and '\n' or ''
  draft.replace(draft.caret, draft.caret, edge .. new.text .. edge)
  local is_inline = not (new.is_lines or is_lines or new.text:find('\n'))
  draft.caret = is_inline and draft.caret + math.max(utf8.len(new.text) - 1, 0)
    or draft.indent_end(draft.caret + #edge)
end

-- Each command gets a count, and returns true if typing follows.
edits.commands = {}

for key, place in pairs({
  i = function()
    return draft.caret
  end,
  a = motions.l,
  I = motions['^'],
  A = motions['$'],
}) do
  edits.commands[key] = function()
    draft.caret = place(1)
    return true
  end
end

for key, edge in pairs({ o = draft.line_end, O = draft.line_start }) do
  edits.commands[key] = function()
    draft.caret = edge(draft.caret)
    draft.replace(draft.caret, draft.caret, '\n')
    draft.caret = draft.caret + (key == 'o' and 1 or 0)
    return true
  end
end

for key, long in pairs({ x = 'dl', X = 'dh', D = 'd$', s = 'cl', S = 'cc', C = 'c$', Y = 'yy' }) do
  edits.commands[key] = function(count)
    return edits.operate(long:sub(1, 1), long:sub(2), count)
  end
end

function edits.commands.p(count)
  put(count, true)
end

function edits.commands.P(count)
  put(count, false)
end

function edits.commands.r(count)
  local char = keys.read_char()
  if char and draft.caret + count <= draft.line_end(draft.caret) then
    draft.replace(draft.caret, draft.caret + count, char:rep(count))
    draft.caret = draft.caret + count - 1
  end
end

return edits
