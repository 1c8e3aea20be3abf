-- Where the draft's words start and end.

local draft = require('draft')

local words = {}

function words.class(place, is_big)
  local char = draft.at(place)
  if char:match('^[ \t\n]') then
    return 'blank'
  end
  return (is_big or #char > 1 or char:match('[%w_]')) and 'word' or 'mark'
end

local function is_empty_line(place)
  return draft.at(place) == '\n' and draft.line_start(place) == place
end

--- The last place, going by `step`, that is of the same class as `place`.
function words.run_end(place, step, is_big)
  local kind = words.class(place, is_big)
  while
    draft.chars[place + step + 1]
    and draft.at(place + step) ~= '\n'
    and words.class(place + step, is_big) == kind
  do
    place = place + step
  end
  return place
end

function words.next(place, is_big)
  place = (words.class(place) == 'blank' and place or words.run_end(place, 1, is_big)) + 1
  while place < #draft.chars and words.class(place) == 'blank' and not is_empty_line(place) do
    place = place + 1
  end
  return math.min(place, #draft.chars)
end

function words.previous(place, is_big)
  place = math.max(place - 1, 0)
  while place > 0 and words.class(place) == 'blank' and not is_empty_line(place) do
    place = place - 1
  end
  return words.class(place) == 'blank' and place or words.run_end(place, -1, is_big)
end

function words.next_end(place, is_big)
  repeat
    place = place + 1
  until place >= #draft.chars or words.class(place) ~= 'blank'
  return place < #draft.chars and words.run_end(place, 1, is_big) or math.max(#draft.chars - 1, 0)
end

--- The range of iw, aw, iW or aW.
function words.object(is_around, key)
  if key:lower() ~= 'w' or draft.at(draft.caret) == '\n' then
    return
  end
  local is_big = key == 'W'
  local from, to = words.run_end(draft.caret, -1, is_big), words.run_end(draft.caret, 1, is_big) + 1
  if
    is_around
    and draft.at(to) ~= '\n'
    and (words.class(from) == 'blank' or words.class(to) == 'blank')
  then
    to = words.run_end(to, 1, is_big) + 1
  elseif is_around and from > draft.indent_end(from) and words.class(from - 1) == 'blank' then
    from = words.run_end(from - 1, -1)
  end
  return from, to
end

return words
