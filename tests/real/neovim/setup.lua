-- The plugin as `ropewalk setup neovim` installs it.

local INSTALL = "vim.system({ 'ropewalk', 'setup', 'neovim' }):wait()\n"

-- What lazy.nvim does to Neovim's own loading, with its default options.
local LIKE_LAZY = [[
  vim.go.packpath, vim.go.loadplugins = vim.env.VIMRUNTIME, false
  vim.opt.runtimepath = { vim.fn.stdpath('config'), vim.fn.stdpath('data') .. '/site', vim.env.VIMRUNTIME }
  vim.cmd('runtime! plugin/**/*.lua')
]]

local function scenario(name, init)
  return {
    name = name,
    files = { ['a.py'] = 'A = 1\n' },
    open = { 'a.py' },
    script = { { text = 'Hello there.' } },
    init = init,
    run = function(editor)
      editor:expect(1, "#vim.api.nvim_get_runtime_file('lua/ropewalk/init.lua', true)")
      editor:type(':Ropewalk hello<CR>')
      editor:expect_screen('Hello there.')
      editor:lua("vim.system({ 'ropewalk', 'setup', 'neovim', '--remove' }):wait()")
      editor:expect('', "vim.fn.glob(vim.fn.stdpath('data') .. '/**/*.lua')")
    end,
  }
end

return {
  -- Setting the option makes Neovim look for packages anew.
  scenario('it loads as a package', INSTALL .. 'vim.go.packpath = vim.go.packpath'),
  scenario('it loads where packages do not', INSTALL .. LIKE_LAZY),
}
