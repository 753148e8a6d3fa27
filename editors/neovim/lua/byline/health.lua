-- :checkhealth byline
local M = {}

---@param program string
---@param advice string
local function check_program(program, advice)
  if vim.fn.executable(program) == 0 then
    return vim.health.error(program .. ' was not found', advice)
  end
  local result = vim.system({ program, '--version' }, { text = true }):wait()
  if result.code ~= 0 then
    return vim.health.error(('%s does not run: %s'):format(program, vim.trim(result.stderr or '')), advice)
  end
  vim.health.ok(('%s (%s)'):format(vim.trim(result.stdout), vim.fn.exepath(program)))
end

local function check_buffers()
  local attached = vim.tbl_filter(require('byline').status, vim.api.nvim_list_bufs())
  for _, buffer in ipairs(attached) do
    local status = require('byline').status(buffer)
    local report = status.state == 'noVerdict' and vim.health.warn or vim.health.ok
    report(('%s: %s'):format(vim.fn.bufname(buffer), status.message))
  end
  if #attached == 0 then
    vim.health.info("None. Call vim.lsp.enable('byline'), then open a C++, Java or Python file.")
  end
end

function M.check()
  vim.health.start('Programs')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('byline needs Neovim 0.11 or later')
  end
  check_program(require('byline.program').configured(), 'Put byline on the PATH, or set vim.g.byline_path.')
  check_program('git', 'Install git: without it byline cannot read history.')
  vim.health.start('Attached buffers')
  check_buffers()
end

return M
