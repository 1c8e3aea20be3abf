-- The chat's two windows: the conversation, and under it the composer.

local composer = require('ropewalk.composer')
local state = require('ropewalk.state')
local transcript = require('ropewalk.transcript')

local api = vim.api
local M = {}

local namespace = api.nvim_create_namespace('ropewalk.chat')
local group = api.nvim_create_augroup('ropewalk.chat', {})
local FRAME_MS = 30
local COMPOSER_ROWS = 3

local buf = -1
---@type ropewalk.Row[]
local shown = {}
local room, pending = 0, false

---@param of integer A buffer.
---@return integer? window In this tab page.
local function window_of(of)
  return api.nvim_buf_is_loaded(of) and vim.fn.bufwinid(of) ~= -1 and vim.fn.bufwinid(of) or nil
end

---@return integer? window The conversation's, if it is in sight.
function M.window()
  return window_of(buf)
end

---@param window integer
local function holds_code(window)
  return window ~= 0
    and api.nvim_win_get_config(window).relative == ''
    and vim.bo[api.nvim_win_get_buf(window)].buftype == ''
end

---The window that the user works in, also while they are in the chat.
---@return integer
function M.code_window()
  local current = api.nvim_get_current_win()
  local candidates = { current, vim.fn.win_getid(vim.fn.winnr('#')), vim.t.ropewalk_origin or 0 }
  vim.list_extend(candidates, api.nvim_tabpage_list_wins(0))
  return vim.iter(candidates):filter(api.nvim_win_is_valid):find(holds_code) or current
end

---@param text string
---@return string As a window's bar must have it to show `text`.
local function literal(text)
  return (vim.fn.strtrans(text):gsub('%%', '%%%%'))
end

local function heading()
  local status, usage, progress = state.status or {}, state.usage or {}, state.progress
  local parts = {}
  parts[#parts + 1] = status.model ~= '' and status.model or nil
  parts[#parts + 1] = status.mode
  if (usage.input or 0) > 0 then
    local tokens = usage.input + usage.output
    parts[#parts + 1] = status.window and ('%d%% full'):format(100 * tokens / status.window)
      or ('%d tokens'):format(tokens)
  end
  parts[#parts + 1] = usage.cost and ('$%.2f'):format(usage.cost)
  local doing = state.doing() or 'Ropewalk'
  if progress and not state.request() then
    local share = (progress.total or 0) > 0 and 100 * progress.done / progress.total
    doing = progress.label .. (share and (' %d%%'):format(share) or '')
  end
  return (' %s  %%=%%<%s '):format(literal(doing), literal(table.concat(parts, ' · ')))
end

---Rewrites the conversation from its first changed row on.
---@param rows ropewalk.Row[]
local function write(rows)
  local same, lines = 0, {}
  while rows[same + 1] and vim.deep_equal(rows[same + 1], shown[same + 1]) do
    same = same + 1
  end
  if same == #rows and same == #shown then
    return
  end
  for index = same + 1, #rows do
    table.insert(lines, rows[index].text)
  end
  api.nvim_buf_clear_namespace(buf, namespace, same, -1)
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, same, -1, false, lines)
  vim.bo[buf].modifiable, shown = false, rows
  for index = same + 1, #rows do
    local row, sign = rows[index], rows[index].sign or {}
    if row.group or row.sign then
      api.nvim_buf_set_extmark(buf, namespace, index - 1, 0, {
        end_col = #row.text,
        hl_group = row.group,
        sign_text = sign[1],
        sign_hl_group = sign[2],
      })
    end
  end
end

local function draw()
  local windows, rows = vim.fn.win_findbuf(buf), transcript.rows()
  if #windows == 0 then
    return
  end
  for _ = 0, room do
    table.insert(rows, { text = '' })
  end
  -- Someone who has gone up to read is left there.
  local following = vim.tbl_filter(function(window)
    return vim.fn.line('.', window) >= #shown - room or window ~= api.nvim_get_current_win()
  end, windows)
  local before = vim.b[buf].changedtick
  write(rows)
  for _, window in ipairs(vim.b[buf].changedtick ~= before and following or {}) do
    api.nvim_win_set_cursor(window, { #rows, 0 })
  end
  for _, window in ipairs(windows) do
    vim.wo[window][0].winbar = heading()
  end
end

---Redraws soon, once for any number of events.
function M.refresh()
  if not pending then
    pending = true
    vim.defer_fn(function()
      pending = false
      draw()
      vim.cmd.redrawstatus({ bang = true })
    end, FRAME_MS)
  end
end

---Keeps this many rows at the conversation's end free, for the request that floats there.
---@param rows integer
function M.leave_room(rows)
  room = rows
  M.refresh()
end

function M.close()
  for _, of in ipairs({ buf, composer.buffer() }) do
    if window_of(of) and not pcall(api.nvim_win_close, window_of(of), false) then
      vim.cmd.enew()
    end
  end
end

---@param of integer A buffer.
---@param where vim.api.keyset.win_config
---@return integer window
local function split(of, where)
  local window = api.nvim_open_win(of, false, where)
  local options = vim.wo[window][0]
  options.number, options.relativenumber, options.list, options.spell = false, false, false, false
  options.cursorline, options.foldenable, options.winfixwidth = false, false, true
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.signcolumn, options.foldcolumn, options.statuscolumn = 'yes:1', '0', ''
  options.colorcolumn, options.fillchars, options.scrolloff = '', 'eob: ', 0
  vim.keymap.set('n', 'q', M.close, { buffer = of, nowait = true, desc = 'Close the chat' })
  vim.keymap.set('n', '<C-c>', '<Cmd>Ropewalk cancel<CR>', { buffer = of })
  return window
end

local function create()
  buf, shown = api.nvim_create_buf(false, true), {}
  vim.bo[buf].undolevels, vim.bo[buf].modifiable, vim.bo[buf].filetype = -1, false, 'ropewalk'
  vim.bo[buf].formatlistpat = [[\v^\s*(\d+\.|[-*])\s+]]
  if not pcall(vim.treesitter.start, buf, 'markdown') then
    vim.bo[buf].syntax = 'markdown'
  end
  for _, key in ipairs({ 'i', 'a', '<CR>' }) do
    vim.keymap.set('n', key, M.enter, { buffer = buf, desc = 'Type a message' })
  end
end

---Opens the chat and leaves the focus where it is.
function M.open()
  vim.t.ropewalk_origin = M.code_window()
  if not api.nvim_buf_is_loaded(buf) then
    create()
  end
  if not M.window() then
    local width = require('ropewalk.config').get().width
    width = math.floor(width > 1 and width or width * vim.o.columns)
    local options = vim.wo[split(buf, { split = 'right', win = -1, width = width })][0]
    options.conceallevel, options.concealcursor, options.smoothscroll = 2, 'nc', true
    options.statusline, options.breakindentopt = ' ', 'list:-1'
    shown = {}
    draw()
  end
  if not window_of(composer.buffer()) then
    local where = { split = 'below', win = M.window(), height = COMPOSER_ROWS }
    local options = vim.wo[split(composer.buffer(), where)][0]
    options.winfixheight, options.winbar, options.conceallevel = true, '', 0
    options.statusline = "%{v:lua.require'ropewalk.composer'.hint()}%<"
  end
end

---Opens the chat and starts typing in it.
---@param lines? [integer, integer] Lines of the current buffer that the next message is about.
function M.enter(lines)
  composer.select(lines)
  M.open()
  api.nvim_set_current_win(assert(window_of(composer.buffer())))
  vim.cmd.startinsert({ bang = true })
end

---@param lines? [integer, integer]
function M.toggle(lines)
  local current = api.nvim_get_current_buf()
  if current == buf or current == composer.buffer() then
    M.close()
  else
    M.enter(lines)
  end
end

-- The chat's windows go together, and never keep Neovim open by themselves.
api.nvim_create_autocmd('QuitPre', {
  group = group,
  callback = function(event)
    local own = { [buf] = composer.buffer(), [composer.buffer()] = buf }
    local others = vim.tbl_filter(function(window)
      return api.nvim_win_get_config(window).relative == ''
        and not own[api.nvim_win_get_buf(window)]
    end, api.nvim_tabpage_list_wins(0))
    if own[event.buf] and window_of(own[event.buf]) then
      api.nvim_win_close(assert(window_of(own[event.buf])), false)
    elseif vim.deep_equal(others, { api.nvim_get_current_win() }) then
      M.close()
    end
  end,
})

return M
