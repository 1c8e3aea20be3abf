-- Modal editing for the composer: claims the keys, and switches between the modes.

local draft = require('draft')
local edits = require('edits')
local history = require('history')
local keys = require('keys')
local motions = require('motions')
local visual = require('visual')

local buf = ropewalk.buf

--- Reads one whole command of normal or visual mode and does it. Returns whether typing follows.
local function command(first)
  local count, key = keys.read_count(first)
  local keeps_column = key == 'j' or key == 'k' or visual.selection and visual.OPERATORS[key]
  draft.column = keeps_column and draft.column or nil
  if motions[key] then
    draft.caret = motions[key](count or 1, nil, count) or draft.caret
  elseif key == 'v' or key == 'V' then
    visual.toggle(key == 'V')
  elseif visual.selection then
    return visual.act(key)
  elseif key == '.' and history.latest then
    history.again(count)
  elseif key == 'u' then
    history.undo(count or 1)
  elseif key == 'ctrl+r' then
    history.redo(count or 1)
  elseif edits.commands[key] then
    return history.record(edits.commands[key], count or 1)
  elseif key:match('^[dcy]$') then
    local more, motion = keys.read_count(keys.read())
    count = (count or more) and math.min((count or 1) * (more or 1), keys.MAX_COUNT)
    return history.record(function(times)
      return edits.operate(key, motion, times)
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
  is_normal, pending, visual.selection = to_normal, nil, nil
  ropewalk.clear_namespace(normal)
  if is_normal then
    ropewalk.on('key', function(event)
      return not is_always[event.key] and press(event)
    end, { namespace = normal, priority = -1 })
  end
end

local function show()
  local mode, from, to = is_normal and 'NORMAL' or 'INSERT', nil, nil
  if visual.selection then
    mode, from, to = 'VISUAL', visual.bounds()
    if visual.selection.is_lines then
      mode, from, to = 'VISUAL LINE', draft.line_start(from), draft.line_end(to)
    end
  end
  buf.set_selection(from, to and to + 1)
  buf.set_text('status', mode)
end

local function escape()
  local was_busy = not not (pending or visual.selection) or not is_normal
  if not is_normal then
    if history.typing then
      history.end_typing()
    end
    draft.caret = motions.h(1)
    switch(true)
  end
  pending, visual.selection = nil, nil
  return was_busy
end

local function feed(key)
  history.commit()
  history.origin = draft.caret
  local is_ours = utf8.len(key) == 1 or motions[key] or key == 'ctrl+r'
  local running = pending or is_ours and coroutine.create(command)
  pending, visual.selection = nil, running and visual.selection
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
  draft.chars, draft.caret = draft.split(text), buf.get_cursor()
  -- A paste is no key, so only now is it seen to have ended the selection.
  visual.selection = text == history.present and visual.selection
  -- A terminal gives Esc and a key that follows at once as Alt and that key.
  local after_escape = event.key:match('^alt%+(.)$')
  local is_taken = false
  if event.key == 'enter' then
    history.forget()
    switch(false)
  elseif event.key == 'esc' or after_escape then
    is_taken = escape()
    is_taken = after_escape and feed(after_escape) or is_taken
  else
    is_taken = feed(event.key)
  end
  if is_normal and not visual.selection and draft.at(draft.caret) == '\n' then
    draft.caret = motions.h(1)
  end
  if table.concat(draft.chars) ~= text then
    buf.set_text('composer', table.concat(draft.chars))
  end
  buf.set_cursor(draft.caret)
  show()
  return is_taken
end

ropewalk.keymap.set(always, press, { priority = -1 })
show()
