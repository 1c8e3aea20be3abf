-- What the chat shows of a long turn, and what becomes of messages that it never took up.

local script = require('script')

return {
  {
    name = 'a cancel puts queued messages back ahead of the draft',
    files = { ['a.py'] = 'A = 1\n' },
    open = { 'a.py' },
    script = { { text = 'Pondering', hang = true } },
    run = function(editor)
      editor:type('\\acthink<CR>')
      editor:expect_screen('Pondering')
      editor:type('also this<CR>draft')
      editor:expect_screen('queued `also this`')
      editor:type('<Esc>\\ax')
      editor:expect({ 'also this', 'draft' }, "vim.fn.getline(1, '$')")
      editor:expect_screen('Stopped.')
      assert(not editor:screen():find('queued'))
    end,
  },
  {
    name = "a failed command's error shows once",
    files = { ['a.py'] = 'A = 1\n' },
    open = { 'a.py' },
    script = {},
    run = function(editor)
      editor:type(':Ropewalk /ls gone<CR>')
      editor:expect_screen('gone does not exist')
      editor:expect(false, "require('ropewalk.state').doing() ~= nil")
      assert(select(2, editor:screen():gsub('does not exist', '')) == 1)
    end,
  },
  {
    name = "a pipeline's phase stays in sight, and an edit names its agent",
    files = { ['a.py'] = 'A = 1\n' },
    open = { 'a.py' },
    script = {
      { text = '{"tasks": [{"id": "a", "agent": "senior-developer", "task": "Raise A."}]}' },
      script.calls(script.edit('a.py', { '1', '2' })),
      { text = 'Pondering', hang = true },
    },
    run = function(editor)
      editor:type(':Ropewalk /orchestrate "raise it" micro<CR>')
      editor:expect_screen('[senior-developer] Edit a.py')
      editor:type('\\aY')
      editor:expect_screen('Pondering')
      editor:expect_screen('[senior-developer] a.py +1 −1')
      editor:expect_part('Build: working', function()
        return editor:lua("return vim.wo[require('ropewalk.chat').window()].winbar")
      end)
    end,
  },
}
