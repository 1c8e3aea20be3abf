-- The composer's text and its lines. A place in it is the number of characters before it.

-- `column` is the one that j and k aim for.
local draft = { chars = {}, caret = 0, column = nil }

function draft.split(text)
  local list = {}
  for char in text:gmatch(utf8.charpattern) do
    list[#list + 1] = char
  end
  return list
end

function draft.at(place)
  return draft.chars[place + 1] or '\n'
end

function draft.slice(from, to)
  return table.concat(draft.chars, '', from + 1, math.min(to, #draft.chars))
end

function draft.replace(from, to, text)
  draft.chars = draft.split(draft.slice(0, from) .. text .. draft.slice(to, #draft.chars))
end

function draft.line_start(place)
  while place > 0 and draft.at(place - 1) ~= '\n' do
    place = place - 1
  end
  return place
end

function draft.line_end(place)
  while draft.at(place) ~= '\n' do
    place = place + 1
  end
  return place
end

function draft.indent_end(place)
  place = draft.line_start(place)
  while draft.at(place):match('^[ \t]') do
    place = place + 1
  end
  return place
end

--- The start of the line that is `by` lines from `from` or the caret, or of the furthest one.
function draft.line_at(by, from)
  local place = draft.line_start(from or draft.caret)
  while by > 0 and draft.line_end(place) < #draft.chars do
    place, by = draft.line_end(place) + 1, by - 1
  end
  while by < 0 and place > 0 do
    place, by = draft.line_start(place - 1), by + 1
  end
  return place
end

return draft
