-- The motions, by key.

local draft = require('draft')
local keys = require('keys')
local words = require('words')

-- The latest f, F, t or T.
local search

-- Each motion gets a count, the operator that waits for it, and the count as it was typed. It
-- returns a place and perhaps 'inclusive' or 'lines', or nothing where it cannot move.
local motions = {}

function motions.h(count)
  return math.max(draft.caret - count, draft.line_start(draft.caret))
end

function motions.l(count)
  return math.min(draft.caret + count, draft.line_end(draft.caret))
end

motions['0'] = function()
  return draft.line_start(draft.caret)
end

motions['^'] = function()
  return draft.indent_end(draft.caret)
end

motions['$'] = function(count)
  draft.column = math.huge
  return draft.line_end(draft.line_at(count - 1))
end

for key, sign in pairs({ j = 1, k = -1 }) do
  motions[key] = function(count)
    local start = draft.line_at(sign * count)
    draft.column = draft.column or draft.caret - draft.line_start(draft.caret)
    if start ~= draft.line_start(draft.caret) then
      return math.min(start + draft.column, draft.line_end(start)), 'lines'
    end
  end
end

function motions.G(_, _, line)
  return draft.indent_end(draft.line_at((line or math.huge) - 1, 0)), 'lines'
end

function motions.g(count)
  if keys.read() == 'g' then
    return motions.G(nil, nil, count)
  end
end

for _, is_big in ipairs({ false, true }) do
  local function repeated(step, count, place)
    for _ = 1, count do
      place = step(place, is_big)
    end
    return place
  end
  motions[is_big and 'B' or 'b'] = function(count)
    return repeated(words.previous, count, draft.caret)
  end
  motions[is_big and 'E' or 'e'] = function(count)
    return repeated(words.next_end, count, draft.caret), 'inclusive'
  end
  motions[is_big and 'W' or 'w'] = function(count, operator)
    if operator == 'c' and words.class(draft.caret) ~= 'blank' then
      return repeated(words.next_end, count - 1, words.run_end(draft.caret, 1, is_big)), 'inclusive'
    end
    local last = repeated(words.next, count - 1, draft.caret)
    -- An operator stops at the end of the last word's line.
    local limit = operator and math.max(draft.line_end(last), last + 1) or #draft.chars
    return math.min(words.next(last, is_big), limit)
  end
end

local function find(key, char, count, is_again)
  local step, is_till = key:match('%l') and 1 or -1, key:lower() == 't'
  local limit = step == 1 and draft.line_end(draft.caret) - 1 or draft.line_start(draft.caret)
  for place = draft.caret + step * (is_till and is_again and count == 1 and 2 or 1), limit, step do
    count = count - (draft.at(place) == char and 1 or 0)
    if count == 0 then
      return place - (is_till and step or 0), step == 1 and 'inclusive' or nil
    end
  end
end

local OPPOSITE = { f = 'F', F = 'f', t = 'T', T = 't' }
for key in pairs(OPPOSITE) do
  motions[key] = function(count)
    search = { key = key, char = keys.read_char() }
    return find(key, search.char, count)
  end
end

for key, is_back in pairs({ [';'] = false, [','] = true }) do
  motions[key] = function(count)
    if search then
      return find(is_back and OPPOSITE[search.key] or search.key, search.char, count, true)
    end
  end
end

motions.space, motions.backspace = motions.l, motions.h

return motions
