-- What the plugin does to buffers: attaching, editing, saving and reloading.

local script = require('script')

return {
  {
    name = 'each unnamed buffer is its own document',
    files = {},
    open = {},
    script = {
      script.calls(script.read('untitled:1'), script.read('untitled:2')),
      script.calls(script.edit('untitled:2', { 'second', '2nd' })),
      script.done,
    },
    run = function(editor)
      editor:type('ifirst 🦀<Esc>:new<CR>i🦀 second<Esc>:Ropewalk go<CR>')
      editor:expect_told('first 🦀')
      editor:expect_screen('below 1: 🦀 2nd')
      editor:type('\\ay')
      editor:expect_told('Edited untitled:2')
      editor:expect_buffer(2, { '🦀 2nd' })
      editor:expect_buffer(1, { 'first 🦀' })
    end,
  },
  {
    name = 'a renamed buffer is known by its new name, and keeps its own K',
    files = { old = 'one\n' },
    open = { 'old' },
    script = { script.calls(script.read('new'), script.read('old')), script.done },
    run = function(editor)
      editor:expect({ '', '', '' }, "{ vim.fn.maparg('K', 'n'), vim.bo.tagfunc, vim.bo.omnifunc }")
      editor:type(':file new<CR>A more<Esc>:Ropewalk go<CR>')
      editor:expect_screen('All done.')
      assert(editor:told():find('one more\n.*one\n'), editor:told())
    end,
  },
  {
    name = 'an edit made during typing loses no key, and is its own undo step',
    files = { ['a.txt'] = 'one\n\n\n\n' },
    open = { 'a.txt' },
    script = {
      script.calls(script.edit('a.txt', { 'one', '1\n2' })),
      script.done,
    },
    run = function(editor)
      editor:type(':Ropewalk /mode auto-edit<CR>')
      editor:expect_status('auto-edit')
      editor:type(':Ropewalk go<CR>GA')
      local typed = ''
      editor:wait('the edit', function()
        editor:type('x')
        typed = typed .. 'x'
        return editor:told():find('Edited a.txt')
      end)
      editor:type('<CR>end<Esc>')
      editor:expect_buffer('a.txt', { '1', '2', '', '', typed, 'end' })
      editor:type('u')
      editor:expect({ '1', 5 }, "{ vim.fn.getline(1), vim.fn.line('$') }")
      editor:type('u')
      editor:expect({ 'one', 4 }, "{ vim.fn.getline(1), vim.fn.line('$') }")
    end,
  },
  {
    name = 'stray carriage returns misplace neither typing nor edits',
    files = { a = 'one\rtwo\nthree\r\nfour\nfive\n' },
    open = { 'a' },
    script = {
      script.calls(script.edit('a', { 'two', '2' }), script.edit('a', { 'five', '5' })),
      script.calls(script.read('a')),
      script.done,
    },
    run = function(editor)
      editor:type(':Ropewalk /mode auto-edit<CR>')
      editor:expect_status('auto-edit')
      editor:type('jAx<Esc>jAy<Esc>:Ropewalk go<CR>')
      editor:expect_told('one\n2\nthree\nx\nfoury\n5\n')
      editor:expect_buffer('a', { 'one\r2', 'three\rx', 'foury', '5' })
    end,
  },
  {
    name = 'a command reloads clean buffers, and leaves unsaved ones',
    files = { shown = 'one\n', hidden = 'one\n', dirty = 'one\n', gone = 'one\n' },
    open = { 'dirty', 'shown', 'hidden', 'gone', 'fresh' },
    script = {
      script.calls(script.bash('echo changed | tee shown hidden dirty fresh; rm gone')),
      script.done,
    },
    run = function(editor)
      editor:type(':set noautoread<CR>A mine<Esc>:split shown<CR>:Ropewalk go<CR>')
      editor:expect_status('waiting for you')
      editor:type('\\aYI')
      editor:expect_screen('All done.')
      editor:type('now ')
      editor:expect_buffer('shown', { 'now changed' })
      editor:expect_buffer('hidden', { 'changed' })
      editor:expect_buffer('fresh', { 'changed' })
      editor:expect_buffer('dirty', { 'one mine' })
      editor:expect('noautoread', "vim.trim(vim.fn.execute('set autoread?'))")
    end,
  },
}
