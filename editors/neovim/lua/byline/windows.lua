-- The windows that byline opens.
local M = {}

local MAX_FLOAT_WIDTH = 100

---@param markdown string
function M.float(markdown)
  local options = { border = 'rounded', max_width = MAX_FLOAT_WIDTH, focus_id = 'byline' }
  vim.lsp.util.open_floating_preview(vim.split(markdown, '\n', { trimempty = true }), 'markdown', options)
end

---Shows plain text in a split that `q` closes.
---@param lines string[]
function M.scratch(lines)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].bufhidden = 'wipe'
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer })
  vim.api.nvim_open_win(buffer, true, { split = 'below' })
end

---Shows other people's code in a vertical split. Its modelines are not the user's, so they are not run.
---@param client vim.lsp.Client
---@param location lsp.Location
function M.beside(client, location)
  vim.cmd.vsplit()
  local modeline = vim.go.modeline
  vim.go.modeline = false
  local buffer = vim.uri_to_bufnr(location.uri)
  vim.bo[buffer].modeline = false
  vim.fn.bufload(buffer)
  vim.go.modeline = modeline
  vim.lsp.util.show_document(location, client.offset_encoding, { focus = true })
  vim.cmd('normal! zt')
end

return M
