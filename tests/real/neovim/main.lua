-- Runs each scenario in a Neovim of its own, and exits 1 if any fails or none is run.

local here = vim.fs.dirname(vim.fs.normalize(vim.fs.abspath(arg[0])))
package.path = here .. '/?.lua;' .. package.path

local Editor = require('editor')
local version = vim.version()
local passed, failed = 0, 0

for _, suite in ipairs({
  'plain',
  'story',
  'requests',
  'buffers',
  'diagnostics',
  'actions',
  'turns',
  'setup',
}) do
  for _, scenario in ipairs(require(suite)) do
    local name = ('%s: %s'):format(suite, scenario.name)
    if name:find(arg[1] or '') then
      local editor = Editor.new(scenario)
      local ok, failure = xpcall(function()
        editor:start(scenario)
        scenario.run(editor)
        editor:expect_no_errors()
      end, debug.traceback)
      local report = ok and '' or ('%s\n%s\n'):format(failure, editor:describe())
      local label = ('%d.%d.%d %s'):format(version.major, version.minor, version.patch, name)
      io.stdout:write(('%-5s %s\n%s'):format(ok and 'ok' or 'FAIL', label, report))
      io.stdout:flush()
      passed, failed = passed + (ok and 1 or 0), failed + (ok and 0 or 1)
      editor:stop()
    end
  end
end

vim.cmd.cquit({ count = (failed > 0 or passed == 0) and 1 or 0 })
