-- Reads a command's further keys. It runs in a coroutine, which each key resumes.

local keys = {
  MAX_COUNT = 9999,
  -- What the command has read since its counts, and what `.` has yet to give it.
  heard = {},
  replayed = {},
}

function keys.read()
  local key = table.remove(keys.replayed, 1) or coroutine.yield()
  keys.heard[#keys.heard + 1] = key
  return key
end

function keys.read_char()
  local key = keys.read()
  return key == 'space' and ' ' or utf8.len(key) == 1 and key or nil
end

--- Returns a count, if `key` begins one, and the key after it.
function keys.read_count(key)
  local count
  while key:match(count and '^%d$' or '^[1-9]$') do
    count, key = math.min((count or 0) * 10 + tonumber(key), keys.MAX_COUNT), keys.read()
  end
  return count, key
end

return keys
