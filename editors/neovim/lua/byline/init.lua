local M = {}

---@class byline.Status
---@field uri string
---@field root string? The repository or folder that the buffer is judged against
---@field state 'indexing'|'ready'|'noVerdict'
---@field message string
---@field findings integer

---@param buffer integer? The current buffer by default
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = 'byline', bufnr = buffer or 0 })[1]
end

---@param buffer integer? The current buffer by default
---@return byline.Status?
function M.status(buffer)
  return M.client(buffer) and vim.b[buffer or 0].byline_status or nil
end

---Text for a statusline. Empty where byline is not attached.
---@param buffer integer? The current buffer by default
---@return string
function M.statusline(buffer)
  local status = M.status(buffer)
  if not status then
    return ''
  elseif status.state ~= 'indexing' and status.findings > 0 then
    return ('byline: %d finding%s'):format(status.findings, status.findings == 1 and '' or 's')
  end
  return 'byline: ' .. (status.state == 'noVerdict' and 'no verdict' or status.state)
end

---@param status byline.Status
function M.set_status(status)
  status.root = status.root ~= vim.NIL and status.root or nil
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if M.client(buffer) and vim.uri_from_bufnr(buffer) == status.uri then
      vim.b[buffer].byline_status = status
      vim.api.nvim_exec_autocmds('User', { pattern = 'BylineStatus', data = { buffer = buffer }, modeline = false })
    end
  end
  vim.cmd.redrawstatus({ bang = true })
end

return M
