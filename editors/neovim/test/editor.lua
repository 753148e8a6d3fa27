-- Drives the plugin in a real Neovim. tests/e2e/lsp/real_editors.rs prepares the repository and runs this.

-- Only a hang takes this long, even on a busy machine.
local PATIENCE_MS = 120000

local notices = {}

---@param what string
---@param condition fun(): any
local function wait_for(what, condition)
  local passed = vim.wait(PATIENCE_MS, function()
    return condition() and true or false
  end, 20)
  assert(passed, ('timed out waiting for %s\n%s'):format(what, vim.inspect({ notices, vim.diagnostic.get() })))
  print('saw ' .. what)
end

---@param buffer integer
---@return string
local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

---Waits for another window to show some text, then closes it.
---@param home integer
---@param text string
local function wait_for_window(home, text)
  wait_for(('a window with %q'):format(text), function()
    return vim.iter(vim.api.nvim_list_wins()):find(function(window)
      return window ~= home and text_of(vim.api.nvim_win_get_buf(window)):find(text, 1, true)
    end)
  end)
  vim.api.nvim_set_current_win(home)
  vim.cmd('fclose!')
  vim.cmd('silent only')
end

---@param rule string
---@return vim.Diagnostic?
local function diagnostic(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == rule
  end)
end

---Ends the change, so that the next one is undone on its own.
local function break_undo()
  vim.go.undolevels = vim.go.undolevels
end

vim.notify = function(message)
  table.insert(notices, message)
end
vim.ui.select = function(items, _, choose)
  choose(items[1], 1)
end
vim.ui.open = function(path)
  table.insert(notices, table.concat(vim.fn.readfile(path)))
end

---@param text string
local function wait_for_notice(text)
  wait_for(('a notice with %q'):format(text), function()
    return table.concat(notices):lower():find(text, 1, true)
  end)
end

-- As a plugin manager would.
vim.opt.runtimepath:prepend(vim.fn.getcwd())
vim.cmd('runtime plugin/byline.lua')
vim.g.byline_path = vim.env.TEST_SERVER
vim.lsp.enable('byline')

local statusline = require('byline').statusline
vim.cmd.edit(vim.fn.fnameescape(vim.env.TEST_FILE))
local home, signature = vim.api.nvim_get_current_win(), vim.fn.line('$') + 3
wait_for('indexing end', function()
  return statusline() == 'byline: ready'
end)
assert(#vim.diagnostic.get(0) == 0)

local foreign = vim.fn.readfile(vim.fs.joinpath(vim.env.TEST_SCRATCH, 'foreign.py'))
vim.api.nvim_buf_set_lines(0, -1, -1, true, foreign)
break_undo()
wait_for('the pasted code marked', function()
  return diagnostic('style-divergence') and statusline() == 'byline: 1 finding'
end)
assert(#vim.diagnostic.get(0) == 1)
assert(diagnostic('style-divergence').lnum + 1 == signature)
assert(diagnostic('style-divergence').severity == vim.diagnostic.severity.INFO)

vim.fn.cursor(signature, 6)
vim.lsp.buf.hover()
wait_for_window(home, 'iffers from')
vim.cmd('Byline explain')
wait_for_window(home, 'Author ')
vim.cmd('Byline who')
wait_for_window(home, 'def ')
vim.cmd('Byline authors')
wait_for_window(home, 'Author B')

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return vim.startswith(action.title, 'Ignore')
  end,
})
wait_for('the ignore comment clear it', function()
  return text_of(0):find('# byline') and #vim.diagnostic.get(0) == 0
end)
vim.cmd('silent undo')
wait_for('undo bring it back', function()
  return diagnostic('style-divergence')
end)
vim.cmd('silent undo')
wait_for('a second undo clear it', function()
  return #vim.diagnostic.get(0) == 0 and statusline() == 'byline: ready'
end)

local contest = vim.fs.joinpath(vim.env.TEST_SCRATCH, 'contest')
vim.cmd('silent redo | silent write')
vim.cmd.Byline({ 'enrol', 'contest', contest })
wait_for('the copy marked', function()
  return diagnostic('copied-code')
end)
assert(diagnostic('copied-code').severity == vim.diagnostic.severity.WARN)
vim.fn.cursor(signature, 6)
vim.cmd('Byline source')
wait_for_window(home, 'import sys')
vim.cmd.Byline({ 'compare', vim.fs.joinpath(contest, 'route.py') })
wait_for_window(home, 'route.py')
vim.cmd('Byline report')
wait_for_notice('<!doctype html>')
vim.cmd('Byline nonsense')
wait_for_notice('try authors, compare')
assert(vim.deep_equal(vim.fn.getcompletion('Byline re', 'cmdline'), { 'rebuild', 'report' }))

local rebuilt = false
vim.api.nvim_create_autocmd('LspProgress', {
  pattern = 'end',
  callback = function()
    rebuilt = true
  end,
})
vim.cmd('Byline rebuild')
wait_for('the index rebuilt', function()
  return rebuilt and statusline():find('finding')
end)

vim.cmd('silent checkhealth byline')
wait_for('a clean bill of health', function()
  return text_of(0):find('deliveries.py', 1, true)
end)
assert(not text_of(0):find('ERROR'), text_of(0))

-- The tags are committed, since plugin managers make none for a plugin in a subfolder.
vim.fn.writefile(vim.fn.readfile('doc/byline.txt'), vim.fs.joinpath(contest, 'byline.txt'))
vim.cmd.helptags(contest)
local tags = vim.fn.readfile(vim.fs.joinpath(contest, 'tags'))
assert(vim.deep_equal(tags, vim.fn.readfile('doc/tags')), 'run :helptags editors/neovim/doc')
for _, subcommand in ipairs(vim.fn.getcompletion('Byline ', 'cmdline')) do
  vim.cmd.help(':Byline-' .. subcommand)
end

print('every step passed')
