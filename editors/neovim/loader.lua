-- `ropewalk setup neovim` installs this as site/plugin/ropewalk-loader.lua. It loads the package
-- where Neovim will not, since lazy.nvim takes the user's folders off 'packpath'.

if #vim.api.nvim_get_runtime_file('lua/ropewalk/init.lua', false) == 0 then
  local folder = vim.fn.stdpath('data') .. '/site/pack/ropewalk/start/ropewalk'
  vim.opt.runtimepath:append(folder)
  vim.cmd.runtime('plugin/ropewalk.lua')
end
