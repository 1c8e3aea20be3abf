-- The buffer that messages are typed in: sending, and completion of `/` and `@`.

local server = require('ropewalk.server')
local state = require('ropewalk.state')

local api = vim.api
local M = {}

local namespace = api.nvim_create_namespace('ropewalk.composer')

local buf = -1
---@type ropewalk.Focus?
local selection
---@type string? The text that completions were last asked for.
local completed

---Attaches lines of the current buffer to the next message, or with `nil` detaches them.
---@param lines? [integer, integer]
function M.select(lines)
  selection = lines and require('ropewalk.prompt').focus(lines)
  api.nvim_buf_clear_namespace(M.buffer(), namespace, 0, -1)
  local mark = { sign_text = '❯', sign_hl_group = 'RopewalkUser', right_gravity = false }
  if lines and selection then
    local label = ('%s:%d-%d '):format(vim.fn.expand('%:t'), lines[1], lines[2])
    mark.virt_text, mark.virt_text_pos = { { label, 'RopewalkKey' } }, 'inline'
  end
  api.nvim_buf_set_extmark(buf, namespace, 0, 0, mark)
end

local function draft()
  return vim.trim(table.concat(api.nvim_buf_get_lines(buf, 0, -1, true), '\n'))
end

---Puts messages that were not taken up back, ahead of the draft.
---@param text string
function M.give_back(text)
  local lines = api.nvim_buf_get_lines(M.buffer(), 0, -1, true)
  api.nvim_buf_set_lines(
    buf,
    0,
    vim.deep_equal(lines, { '' }) and 1 or 0,
    true,
    vim.split(text, '\n')
  )
  M.select(nil)
end

---What the keys do now, for the status line.
---@return string
function M.hint()
  local answers = state.request() and draft() == ''
  return ('  ⏎ %s  ^J new line  / command  @ file'):format(answers and 'answer' or 'send')
end

---With nothing typed, Enter answers the waiting request.
local function send()
  local prompt = require('ropewalk.prompt')
  local text = draft()
  if text == '' then
    return state.request() and require('ropewalk.answer').ask()
  end
  if prompt.send(text, selection or prompt.focus()) then
    api.nvim_buf_set_lines(buf, 0, -1, true, {})
    M.select(nil)
  end
end

local function before_cursor()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  return table.concat(api.nvim_buf_get_text(buf, 0, 0, row - 1, column, {}), '\n')
end

local function is_choosing()
  return vim.fn.pumvisible() == 1 and vim.fn.complete_info({ 'selected' }).selected >= 0
end

local function complete()
  local text = before_cursor()
  local wanted = text:find('^/') or text:find('@%S*$')
  local repeated = text == completed
  completed = text
  if repeated or not wanted or is_choosing() then
    return
  end
  server.request('ropewalk/complete', { text = text }, function(found)
    local typing = api.nvim_get_current_buf() == buf and vim.fn.mode() == 'i'
    if typing and before_cursor() == text and not is_choosing() then
      local items = vim.tbl_map(function(item)
        return { word = item.text, menu = item.detail, equal = 1 }
      end, found.items)
      vim.fn.complete(vim.fn.col('.') - #found.typed, items)
    end
  end)
end

---@param key string
---@param test fun(): boolean
---@param yes string
---@param no string
local function map_either(key, test, yes, no)
  vim.keymap.set('i', key, function()
    return test() and yes or no
  end, { buffer = buf, expr = true })
end

---@return integer
function M.buffer()
  if api.nvim_buf_is_loaded(buf) then
    return buf
  end
  buf = api.nvim_create_buf(false, true)
  vim.bo[buf].completeopt, vim.bo[buf].filetype = 'menuone,noselect', 'ropewalk_composer'
  local function has_menu()
    return vim.fn.pumvisible() == 1
  end
  vim.keymap.set('n', '<CR>', send, { buffer = buf, desc = 'Send the message' })
  vim.keymap.set('i', '<Plug>(ropewalk-send)', send, { buffer = buf })
  map_either('<CR>', is_choosing, '<C-y>', '<C-g>u<Plug>(ropewalk-send)')
  map_either('<Tab>', has_menu, '<C-n>', '<Tab>')
  map_either('<S-Tab>', has_menu, '<C-p>', '<S-Tab>')
  vim.keymap.set('i', '<S-CR>', '<C-j>', { buffer = buf })
  api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, { buffer = buf, callback = complete })
  M.select(nil)
  return buf
end

return M
