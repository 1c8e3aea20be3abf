-- Undo, redo and repeat.

local draft = require('draft')
local keys = require('keys')
local motions = require('motions')

local history = {
  -- The text that the undo steps lead to, and where the latest command began.
  present = '',
  origin = 0,
  -- The latest change, for `.`, and the one that is still being typed.
  latest = nil,
  typing = nil,
}
local undone, past = {}, {}

--- Ends one step of the undo history.
function history.commit()
  local text = table.concat(draft.chars)
  if text ~= history.present then
    past[#past + 1], history.present, undone =
      { text = history.present, caret = history.origin }, text, {}
  end
end

local function travel(from, to, count)
  for _ = 1, math.min(count, #from) do
    local before, step = draft.chars, table.remove(from)
    to[#to + 1], history.present = { text = history.present, caret = step.caret }, step.text
    draft.chars, draft.caret = draft.split(history.present), 0
    while
      draft.caret < math.min(step.caret, #draft.chars)
      and draft.chars[draft.caret + 1] == before[draft.caret + 1]
    do
      draft.caret = draft.caret + 1
    end
  end
end

function history.undo(count)
  travel(past, undone, count)
end

function history.redo(count)
  travel(undone, past, count)
end

--- Starts afresh, for the next draft.
function history.forget()
  undone, past, history.present, history.typing = {}, {}, '', nil
end

--- Does `edit`, which gets a count, and keeps it for `.` if it is a change.
function history.record(edit, count)
  keys.heard = {}
  local is_typing = edit(count)
  draft.column = nil
  local change = { edit = edit, count = count, keys = keys.heard }
  history.typing = is_typing and { change = change, chars = draft.chars, caret = draft.caret }
  if not is_typing and table.concat(draft.chars) ~= history.present then
    history.latest = change
  end
  return is_typing
end

--- Insert mode's keys never come here, so what they did is read off the text.
function history.end_typing()
  local old, start = history.typing.chars, history.typing.caret
  local head, tail = 0, 0
  while head < start and draft.chars[head + 1] == old[head + 1] do
    head = head + 1
  end
  while
    tail < math.min(#old - start, #draft.chars - head)
    and draft.chars[#draft.chars - tail] == old[#old - tail]
  do
    tail = tail + 1
  end
  history.latest = history.typing.change
  history.latest.typed =
    { back = start - head, on = #old - start - tail, text = draft.slice(head, #draft.chars - tail) }
end

function history.again(count)
  local latest = assert(history.latest)
  latest.count, keys.replayed = count or latest.count, { table.unpack(latest.keys) }
  local typed = latest.edit(latest.count) and latest.typed
  keys.replayed, draft.column = {}, nil
  if typed then
    local from = math.max(draft.caret - typed.back, 0)
    draft.replace(from, draft.caret + typed.on, typed.text)
    draft.caret = from + utf8.len(typed.text)
    draft.caret = motions.h(1)
  end
end

return history
