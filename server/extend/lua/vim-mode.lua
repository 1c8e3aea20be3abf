-- Modal editing for the composer. A place in the text is the number of characters before it.

local buf = ropewalk.buf
local MAX_COUNT = 9999

local chars, caret = {}, 0
local register = { text = '', is_lines = false }
-- The undo history, the text that it leads to, and where the latest command began.
local undone, past, present, origin = {}, {}, '', 0
-- The column that j and k aim for, and the latest f, F, t or T.
local column, search
-- In visual mode: the end of the selection that stays, and whether it takes whole lines.
local visual
-- The latest change, for `.`, and the one that is still being typed.
local latest, typing
-- The keys that a command has read since its counts, and those that `.` has yet to give it.
local heard, replayed = {}, {}

local function split(text)
  local list = {}
  for char in text:gmatch(utf8.charpattern) do
    list[#list + 1] = char
  end
  return list
end

local function at(place)
  return chars[place + 1] or '\n'
end

local function slice(from, to)
  return table.concat(chars, '', from + 1, math.min(to, #chars))
end

local function replace(from, to, text)
  chars = split(slice(0, from) .. text .. slice(to, #chars))
end

local function line_start(place)
  while place > 0 and at(place - 1) ~= '\n' do
    place = place - 1
  end
  return place
end

local function line_end(place)
  while at(place) ~= '\n' do
    place = place + 1
  end
  return place
end

local function indent_end(place)
  place = line_start(place)
  while at(place):match('^[ \t]') do
    place = place + 1
  end
  return place
end

--- The start of the line that is `by` lines from `from` or the caret, or of the furthest one.
local function line_at(by, from)
  local place = line_start(from or caret)
  while by > 0 and line_end(place) < #chars do
    place, by = line_end(place) + 1, by - 1
  end
  while by < 0 and place > 0 do
    place, by = line_start(place - 1), by + 1
  end
  return place
end

local function class(place, is_big)
  local char = at(place)
  if char:match('^[ \t\n]') then
    return 'blank'
  end
  return (is_big or #char > 1 or char:match('[%w_]')) and 'word' or 'mark'
end

local function is_empty_line(place)
  return at(place) == '\n' and line_start(place) == place
end

--- The last place, going by `step`, that is of the same class as `place`.
local function run_end(place, step, is_big)
  local kind = class(place, is_big)
  while
    chars[place + step + 1]
    and at(place + step) ~= '\n'
    and class(place + step, is_big) == kind
  do
    place = place + step
  end
  return place
end

local function next_word(place, is_big)
  place = (class(place) == 'blank' and place or run_end(place, 1, is_big)) + 1
  while place < #chars and class(place) == 'blank' and not is_empty_line(place) do
    place = place + 1
  end
  return math.min(place, #chars)
end

local function previous_word(place, is_big)
  place = math.max(place - 1, 0)
  while place > 0 and class(place) == 'blank' and not is_empty_line(place) do
    place = place - 1
  end
  return class(place) == 'blank' and place or run_end(place, -1, is_big)
end

local function word_end(place, is_big)
  repeat
    place = place + 1
  until place >= #chars or class(place) ~= 'blank'
  return place < #chars and run_end(place, 1, is_big) or math.max(#chars - 1, 0)
end

local function read_key()
  local key = table.remove(replayed, 1) or coroutine.yield()
  heard[#heard + 1] = key
  return key
end

local function read_char()
  local key = read_key()
  return key == 'space' and ' ' or utf8.len(key) == 1 and key or nil
end

--- Returns a count, if `key` begins one, and the key after it.
local function read_count(key)
  local count
  while key:match(count and '^%d$' or '^[1-9]$') do
    count, key = math.min((count or 0) * 10 + tonumber(key), MAX_COUNT), read_key()
  end
  return count, key
end

-- Each motion gets a count, the operator that waits for it, and the count as it was typed. It
-- returns a place and perhaps 'inclusive' or 'lines', or nothing where it cannot move.
local motions = {}

function motions.h(count)
  return math.max(caret - count, line_start(caret))
end

function motions.l(count)
  return math.min(caret + count, line_end(caret))
end

motions['0'] = function()
  return line_start(caret)
end

motions['^'] = function()
  return indent_end(caret)
end

motions['$'] = function(count)
  column = math.huge
  return line_end(line_at(count - 1))
end

for key, sign in pairs({ j = 1, k = -1 }) do
  motions[key] = function(count)
    local start = line_at(sign * count)
    column = column or caret - line_start(caret)
    if start ~= line_start(caret) then
      return math.min(start + column, line_end(start)), 'lines'
    end
  end
end

function motions.G(_, _, line)
  return indent_end(line_at((line or math.huge) - 1, 0)), 'lines'
end

function motions.g(count)
  if read_key() == 'g' then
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
    return repeated(previous_word, count, caret)
  end
  motions[is_big and 'E' or 'e'] = function(count)
    return repeated(word_end, count, caret), 'inclusive'
  end
  motions[is_big and 'W' or 'w'] = function(count, operator)
    if operator == 'c' and class(caret) ~= 'blank' then
      return repeated(word_end, count - 1, run_end(caret, 1, is_big)), 'inclusive'
    end
    local last = repeated(next_word, count - 1, caret)
    -- An operator stops at the end of the last word's line.
    local limit = operator and math.max(line_end(last), last + 1) or #chars
    return math.min(next_word(last, is_big), limit)
  end
end

local function find(key, char, count, is_again)
  local step, is_till = key:match('%l') and 1 or -1, key:lower() == 't'
  local limit = step == 1 and line_end(caret) - 1 or line_start(caret)
  for place = caret + step * (is_till and is_again and count == 1 and 2 or 1), limit, step do
    count = count - (at(place) == char and 1 or 0)
    if count == 0 then
      return place - (is_till and step or 0), step == 1 and 'inclusive' or nil
    end
  end
end

local OPPOSITE = { f = 'F', F = 'f', t = 'T', T = 't' }
for key in pairs(OPPOSITE) do
  motions[key] = function(count)
    search = { key = key, char = read_char() }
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

--- The range of iw, aw, iW or aW.
local function word_object(is_around, key)
  if key:lower() ~= 'w' or at(caret) == '\n' then
    return
  end
  local is_big = key == 'W'
  local from, to = run_end(caret, -1, is_big), run_end(caret, 1, is_big) + 1
  if is_around and at(to) ~= '\n' and (class(from) == 'blank' or class(to) == 'blank') then
    to = run_end(to, 1, is_big) + 1
  elseif is_around and from > indent_end(from) and class(from - 1) == 'blank' then
    from = run_end(from - 1, -1)
  end
  return from, to
end

--- Does d, c or y between two places. Returns whether typing follows.
local function apply(operator, from, to, is_lines)
  caret = math.min(caret, from)
  if is_lines then
    from, to = line_start(from), line_end(to)
  end
  if is_lines or from < to then
    register = { text = slice(from, to), is_lines = is_lines }
  end
  if operator == 'd' and is_lines then
    replace(to < #chars and from or math.max(from - 1, 0), to + 1, '')
    caret = indent_end(math.min(from, #chars))
  elseif operator ~= 'y' then
    replace(from, to, '')
    caret = from
  end
  return operator == 'c'
end

--- Does d, c or y over what `key` and those after it name. Returns whether typing follows.
local function operate(operator, key, count)
  ---@type integer?, integer?, string?
  local from, to, kind = caret, nil, nil
  if key == 'i' or key == 'a' then
    from, to = word_object(key == 'a', read_key())
  elseif key == operator then
    to, kind = math.max(line_at((count or 1) - 1), caret), 'lines'
  elseif motions[key] then
    to, kind = motions[key](count or 1, operator, count)
  end
  if from and to then
    from, to = math.min(from, to), math.max(from, to) + (kind == 'inclusive' and 1 or 0)
    return apply(operator, from, to, kind == 'lines')
  end
end

local function put(count, is_after)
  if register.is_lines then
    local lines = register.text:rep(count, '\n')
    local place = is_after and line_end(caret) or line_start(caret)
    replace(place, place, is_after and '\n' .. lines or lines .. '\n')
    caret = indent_end(place + (is_after and 1 or 0))
  elseif register.text ~= '' then
    local text, place = register.text:rep(count), is_after and motions.l(1) or caret
    replace(place, place, text)
    caret = text:find('\n') and place or place + utf8.len(text) - 1
  end
end

--- Ends one step of the undo history.
local function commit()
  local text = table.concat(chars)
  if text ~= present then
    past[#past + 1], present, undone = { text = present, caret = origin }, text, {}
  end
end

local function travel(from, to, count)
  for _ = 1, math.min(count, #from) do
    local before, step = chars, table.remove(from)
    to[#to + 1], present = { text = present, caret = step.caret }, step.text
    chars, caret = split(present), 0
    while caret < math.min(step.caret, #chars) and chars[caret + 1] == before[caret + 1] do
      caret = caret + 1
    end
  end
end

-- Each command gets a count, and returns true if typing follows.
local commands = {}

for key, place in pairs({
  i = function()
    return caret
  end,
  a = motions.l,
  I = motions['^'],
  A = motions['$'],
}) do
  commands[key] = function()
    caret = place(1)
    return true
  end
end

for key, edge in pairs({ o = line_end, O = line_start }) do
  commands[key] = function()
    caret = edge(caret)
    replace(caret, caret, '\n')
    caret = caret + (key == 'o' and 1 or 0)
    return true
  end
end

for key, keys in pairs({ x = 'dl', X = 'dh', D = 'd$', s = 'cl', S = 'cc', C = 'c$', Y = 'yy' }) do
  commands[key] = function(count)
    return operate(keys:sub(1, 1), keys:sub(2), count)
  end
end

function commands.p(count)
  put(count, true)
end

function commands.P(count)
  put(count, false)
end

function commands.r(count)
  local char = read_char()
  if char and caret + count <= line_end(caret) then
    replace(caret, caret + count, char:rep(count))
    caret = caret + count - 1
  end
end

function commands.u(count)
  travel(past, undone, count)
end

commands['ctrl+r'] = function(count)
  travel(undone, past, count)
end

for key, is_lines in pairs({ v = false, V = true }) do
  commands[key] = function()
    local is_same = visual and visual.is_lines == is_lines
    visual = not is_same and { anchor = visual and visual.anchor or caret, is_lines = is_lines }
  end
end

--- Does `edit`, which gets a count, and keeps it for `.` if it is a change.
local function record(edit, count)
  heard = {}
  local is_typing = edit(count)
  column = nil
  local change = { edit = edit, count = count, keys = heard }
  typing = is_typing and { change = change, chars = chars, caret = caret }
  if not is_typing and table.concat(chars) ~= present then
    latest = change
  end
  return is_typing
end

--- Insert mode's keys never come here, so what they did is read off the text.
local function end_typing()
  local old, start = typing.chars, typing.caret
  local head, tail = 0, 0
  while head < start and chars[head + 1] == old[head + 1] do
    head = head + 1
  end
  while tail < math.min(#old - start, #chars - head) and chars[#chars - tail] == old[#old - tail] do
    tail = tail + 1
  end
  latest = typing.change
  latest.typed =
    { back = start - head, on = #old - start - tail, text = slice(head, #chars - tail) }
end

local function again(count)
  latest.count, replayed = count or latest.count, { table.unpack(latest.keys) }
  local typed = latest.edit(latest.count) and latest.typed
  replayed, column = {}, nil
  if typed then
    local from = math.max(caret - typed.back, 0)
    replace(from, caret + typed.on, typed.text)
    caret = from + utf8.len(typed.text)
    caret = motions.h(1)
  end
end

--- The first and the last place of the selection.
local function selected()
  return math.min(visual.anchor, caret), math.max(visual.anchor, caret)
end

--- Leaves visual mode at the selection's start. Returns a function that measures as much text
--- from the caret, wherever that then is.
local function take_selection()
  local from, to = selected()
  local lines = select(2, slice(from, to):gsub('\n', ''))
  local width = column == math.huge and math.huge or to - (lines > 0 and line_start(to) or from)
  local is_lines = visual.is_lines
  caret, visual = is_lines and from == visual.anchor and line_start(from) or from, nil
  return function()
    local start = lines > 0 and line_at(lines) or caret
    local last = math.min(start + width, line_end(start))
    return caret, last + (is_lines and 0 or 1), is_lines
  end
end

local function put_over(from, to, is_lines)
  local new = register
  apply('c', from, to, is_lines)
  local edge = new.is_lines and not is_lines and '\n' or ''
  replace(caret, caret, edge .. new.text .. edge)
  local is_inline = not (new.is_lines or is_lines or new.text:find('\n'))
  caret = is_inline and caret + math.max(utf8.len(new.text) - 1, 0) or indent_end(caret + #edge)
end

local ON_SELECTION = { d = 'd', x = 'd', c = 'c', s = 'c', y = 'y' }

--- Does a key of visual mode that is no motion. Returns whether typing follows.
local function on_selection(key)
  local operator = ON_SELECTION[key]
  if operator then
    local measure = take_selection()
    return record(function()
      return apply(operator, measure())
    end)
  elseif key == 'p' then
    put_over(take_selection()())
  elseif key == 'o' then
    caret, visual.anchor = visual.anchor, caret
  elseif key == 'i' or key == 'a' then
    local from, to = word_object(key == 'a', read_key())
    if from and to then
      visual, caret = { anchor = from, is_lines = false }, to - 1
    end
  end
end

--- Reads one whole command of normal or visual mode and does it. Returns whether typing follows.
local function command(first)
  local count, key = read_count(first)
  local keeps_column = key == 'j' or key == 'k' or visual and ON_SELECTION[key]
  column = keeps_column and column or nil
  if motions[key] then
    caret = motions[key](count or 1, nil, count) or caret
  elseif visual and key:lower() ~= 'v' then
    return on_selection(key)
  elseif key == '.' and latest then
    again(count)
  elseif key == 'u' or key == 'ctrl+r' then
    commands[key](count or 1)
  elseif commands[key] then
    return record(commands[key], count or 1)
  elseif key:match('^[dcy]$') then
    local more, motion = read_count(read_key())
    count = (count or more) and math.min((count or 1) * (more or 1), MAX_COUNT)
    return record(function(times)
      return operate(key, motion, times)
    end, count)
  end
end

-- All that is claimed in insert mode, so that plain typing never waits.
local always, is_always = { 'esc', 'enter' }, {}
for byte = ('!'):byte(), ('~'):byte() do
  always[#always + 1] = 'alt+' .. string.char(byte)
end
for _, key in ipairs(always) do
  is_always[key] = true
end

local normal = ropewalk.create_namespace('normal mode')
local is_normal, pending = false, nil
local press

local function switch(to_normal)
  is_normal, pending, visual = to_normal, nil, nil
  ropewalk.clear_namespace(normal)
  if is_normal then
    ropewalk.on('key', function(event)
      return not is_always[event.key] and press(event)
    end, { namespace = normal, priority = -1 })
  end
end

local function show()
  local mode, from, to = is_normal and 'NORMAL' or 'INSERT', nil, nil
  if visual then
    mode, from, to = 'VISUAL', selected()
    if visual.is_lines then
      mode, from, to = 'VISUAL LINE', line_start(from), line_end(to)
    end
  end
  buf.set_selection(from, to and to + 1)
  buf.set_text('status', mode)
end

local function escape()
  local was_busy = not not (pending or visual) or not is_normal
  if not is_normal then
    if typing then
      end_typing()
    end
    caret = motions.h(1)
    switch(true)
  end
  pending, visual = nil, nil
  return was_busy
end

local function feed(key)
  commit()
  origin = caret
  local is_ours = utf8.len(key) == 1 or motions[key] or commands[key]
  local running = pending or is_ours and coroutine.create(command)
  pending, visual = nil, running and visual
  if running then
    local _, is_typing = assert(coroutine.resume(running, key))
    if coroutine.status(running) == 'suspended' then
      pending = running
    elseif is_typing then
      switch(false)
    end
  end
  return not not running
end

--- A key that is not taken does what it usually does: Esc cancels the turn, and Enter sends.
function press(event)
  local text = buf.get_text('composer')
  chars, caret = split(text), buf.get_cursor()
  -- A paste is no key, so only now is it seen to have ended the selection.
  visual = text == present and visual
  -- A terminal gives Esc and a key that follows at once as Alt and that key.
  local after_escape = event.key:match('^alt%+(.)$')
  local is_taken = false
  if event.key == 'enter' then
    undone, past, present, typing = {}, {}, '', nil
    switch(false)
  elseif event.key == 'esc' or after_escape then
    is_taken = escape()
    is_taken = after_escape and feed(after_escape) or is_taken
  else
    is_taken = feed(event.key)
  end
  if is_normal and not visual and at(caret) == '\n' then
    caret = motions.h(1)
  end
  if table.concat(chars) ~= text then
    buf.set_text('composer', table.concat(chars))
  end
  buf.set_cursor(caret)
  show()
  return is_taken
end

ropewalk.keymap.set(always, press, { priority = -1 })
show()
