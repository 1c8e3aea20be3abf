-- Runs before each extension. The server's standard streams are its connection to the client, so
-- no script may reach them.

local load_file = loadfile
local nowhere = package.config:sub(1, 1) == '/' and '/dev/null' or 'NUL'

local null = assert(io.open(nowhere, 'r+'))
io.input(null)
io.output(null)
for _, stream in ipairs({ 'stdin', 'stdout', 'stderr' }) do
  io[stream] = null
end

rawset(os, 'exit', function()
  error("an extension cannot end the server; use ropewalk.send('/exit')", 2)
end)

-- Without a file, these two would read the standard input.
_G.loadfile = function(file, ...)
  return load_file(file or nowhere, ...)
end
_G.dofile = function(file)
  return assert(loadfile(file))()
end

-- The usual search begins in the working folder, where any project could put a module.
package.path, package.cpath = '', ''
