-- Visual mode.

local draft = require('draft')
local edits = require('edits')
local history = require('history')
local keys = require('keys')
local words = require('words')

-- A `selection` has the end that stays, and whether it takes whole lines.
local visual = { selection = nil }

--- Does v or V.
function visual.toggle(is_lines)
  local old = visual.selection
  local is_same = old and old.is_lines == is_lines
  visual.selection = not is_same
    and { anchor = old and old.anchor or draft.caret, is_lines = is_lines }
end

--- The first and the last place of the selection.
function visual.bounds()
  return math.min(visual.selection.anchor, draft.caret),
    math.max(visual.selection.anchor, draft.caret)
end

--- Leaves visual mode at the selection's start. Returns a function that measures as much text
--- from the caret, wherever that then is.
local function take_selection()
  local from, to = visual.bounds()
  local lines = select(2, draft.slice(from, to):gsub('\n', ''))
  local width = draft.column == math.huge and math.huge
    or to - (lines > 0 and draft.line_start(to) or from)
  local is_lines = visual.selection.is_lines
  draft.caret, visual.selection =
    is_lines and from == visual.selection.anchor and draft.line_start(from) or from, nil
  return function()
    local start = lines > 0 and draft.line_at(lines) or draft.caret
    local last = math.min(start + width, draft.line_end(start))
    return draft.caret, last + (is_lines and 0 or 1), is_lines
  end
end

visual.OPERATORS = { d = 'd', x = 'd', c = 'c', s = 'c', y = 'y' }

--- Does a key of visual mode that is no motion. Returns whether typing follows.
function visual.act(key)
  local operator = visual.OPERATORS[key]
  if operator then
    local measure = take_selection()
    return history.record(function()
      return edits.apply(operator, measure())
    end)
  elseif key == 'p' then
    edits.put_over(take_selection()())
  elseif key == 'o' then
    draft.caret, visual.selection.anchor = visual.selection.anchor, draft.caret
  elseif key == 'i' or key == 'a' then
    local from, to = words.object(key == 'a', keys.read())
    if from and to then
      visual.selection, draft.caret = { anchor = from, is_lines = false }, to - 1
    end
  end
end

return visual
